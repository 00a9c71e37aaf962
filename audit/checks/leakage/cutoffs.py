"""The cut-offs of the leakage screen. A spec changes any of them as a limit of the rule `leakage.suspect`."""

from dataclasses import asdict, dataclass
from typing import Self

from audit.errors import InputError
from audit.spec.models import Spec

_RULE = "leakage.suspect"


@dataclass(frozen=True)
class ScreenCutoffs:
    """docs/leakage.md says what each one means, by the shape that it belongs to. Strength is the univariate AUC."""

    decisive_auc: float = 0.99
    decisive_concordance: float = 0.95  # for a numeric target, whose strengths run lower
    strong: float = 0.78
    very_strong: float = 0.85

    lead: float = 1.7
    lead_beside_leak: float = 1.5
    max_leaders: float = 7
    max_leader_share: float = 0.25

    near_copy_correlation: float = 0.95
    near_copy_strength_gap: float = 0.03

    pocket_impurity: float = 0.007
    presence_impurity: float = 0.15  # whether a field is filled in is seldom a cause, so exceptions are allowed
    pocket_cliff: float = 0.4
    rare_coverage: float = 0.05
    common_coverage: float = 0.5  # many honest features rule the rare outcome out somewhere, so this must be more
    common_coverage_beside_leak: float = 0.25
    min_spike_share: float = 0.2

    follow_up_early: float = 0.15
    follow_up_late: float = 0.7
    follow_up_early_rate: float = 0.8
    follow_up_late_rate: float = 0.15

    censored_start: float = 0.2
    censored_end: float = 3
    censored_floor: float = 0.05
    censored_coverage: float = 0.3
    censored_surplus: float = 0.15
    censored_named_surplus: float = 0.06
    censored_crowding: float = 0.3
    censored_pile: float = 0.2
    censored_gap: float = 0.4

    settled_share: float = 0.95
    unsettled_share: float = 0.25
    ratio_auc: float = 0.9  # honest ratios, such as debt to income, can be strong too

    jump: float = 0.2
    future_date_share: float = 0.01

    def __post_init__(self) -> None:
        """Refuse values, such as 85 for 85%, that would switch a shape off unnoticed."""
        for name, value in asdict(self).items():
            if name not in ("lead", "lead_beside_leak", "max_leaders", "censored_end") and value > 1:
                raise InputError(f"rules: {_RULE}.{name} lies between 0 and 1, not at {value:g}. Write 0.85 or 85%.")
        if self.max_leaders % 1:
            raise InputError(f"rules: {_RULE}.max_leaders must be a whole number.")
        if self.follow_up_early > self.follow_up_late:
            raise InputError(f"rules: {_RULE}.follow_up_early must not be above follow_up_late.")

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(**spec.rules.get(_RULE, {}))
