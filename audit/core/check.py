"""What a check is: the rules and figures of one subject, which make one section of a report."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import TYPE_CHECKING

from audit.core.chart import Chart
from audit.core.rule import Rule

if TYPE_CHECKING:
    from audit.result.record import Result


@dataclass(frozen=True)
class Check:
    name: str  # the first part of its rules' ids
    title: str
    modules: tuple[ModuleType, ...]  # that declare its rules, in the report's order
    figures: Mapping[str, Callable[["Result"], Iterable[Chart]]] = field(default_factory=dict)  # by place in the report

    @property
    def rules(self) -> list[Rule]:
        return [value for module in self.modules for value in vars(module).values() if isinstance(value, Rule)]
