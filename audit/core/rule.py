"""What a rule is: a function from a measured result to findings."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic_core import to_jsonable_python

from audit.core.finding import Finding
from audit.core.signatures import as_declared, keyword_defaults
from audit.core.status import ALL_TASKS, SEVERITY, Status, TaskName, parse_tasks
from audit.errors import InputError, nearest
from audit.utils import wording

if TYPE_CHECKING:
    from audit.result.record import Result
    from audit.spec.models import Spec

RuleFunction = Callable[..., Iterable[Finding] | Finding | None]


@dataclass(frozen=True)
class RuleContext:
    """What a rule's function is given.

    Attributes
    ----------
    result : Result
        Everything that was measured, with the fields of result.json. It holds no rows. For a plugin, its `findings`,
        `waivers` and `verdict` are those of the built-in rules.
    spec : Spec
        The spec, with its keys as attributes.
    """

    rule: "Rule"
    result: "Result"
    spec: "Spec"

    def finding(
        self, status: Status, message: str, *, subject: str | None = None, remedy: str | None = None, **evidence: object
    ) -> Finding:
        """Make a finding of this rule.

        Parameters
        ----------
        status : {"pass", "note", "warn", "fail", "unchecked"}
            "fail" is for what is shown, and "warn" for what is suspected or not established.
        message : str
            What was seen, in whole sentences.
        subject : str, optional
            What it concerns, such as a feature or a segment. Waivers and the history tell a rule's findings apart by
            it, so give one wherever the rule can yield several.
        remedy : str, optional
            What to do next, in place of the rule's own remedy.
        **evidence
            Figures to store with the finding.

        Returns
        -------
        Finding
            For the rule's function to yield.
        """
        if status not in SEVERITY:
            raise ValueError(f"'{status}' is not a status. {nearest(str(status), SEVERITY)}")
        if status in ("pass", "unchecked"):
            remedy = message if status == "unchecked" else ""
        return Finding(
            rule=self.rule.id,
            subject=None if subject is None else str(subject),
            status=status,
            message=message,
            remedy=self.rule.remedy if remedy is None else remedy,
            evidence=to_jsonable_python(evidence, inf_nan_mode="null", fallback=lambda array: array.tolist()),
        )

    def unchecked(self, needs: str) -> Finding:
        """Make the finding of a rule that cannot be checked.

        Parameters
        ----------
        needs : str
            What the spec or the data would need, as a sentence.

        Returns
        -------
        Finding
            For the rule's function to yield. It never counts as a pass.
        """
        return self.finding("unchecked", needs)

    def not_applicable(self, why: str) -> Finding:
        """Make the finding of a rule that has nothing to check here, such as one on folds where there are none.

        Parameters
        ----------
        why : str
            When the rule would apply, as a sentence.

        Returns
        -------
        Finding
            For the rule's function to yield. It is unchecked, but a report does not count it among the gaps.
        """
        return self.unchecked(why).model_copy(update={"applies": False})

    def share(self, rows: int) -> str:
        """Word a count of rows, with its share of the evaluated rows.

        Parameters
        ----------
        rows : int
            A number of evaluated rows.

        Returns
        -------
        str
            Such as "30 evaluated rows (1.5%)".
        """
        return f"{wording.count(rows, 'evaluated row')} ({wording.percent(rows / self.result.cases)})"

    def outcome(self, name: str) -> str:
        """Word a class, or a range of a numeric target.

        Parameters
        ----------
        name : str
            A class, or the name of a range, as the result has it.

        Returns
        -------
        str
            The class in quotes, or "a target" and the range.
        """
        return wording.quoted(name) if self.result.data.classes else f"a target {name}"

    @property
    def positive(self) -> str:
        """The positive class, in quotes; past two classes, the commonest."""
        return wording.quoted(self.result.data.focus)

    @property
    def owner_decided(self) -> bool:
        """Whether the owner gave the decisions or the threshold. A good model never fails on ones that we chose."""
        model, threshold = self.result.model, self.result.threshold
        return bool((model and model.decided) or (threshold and threshold.source == "declared"))

    def how_to_run(self, threshold: float) -> str:
        """Word the change to the spec that has the model judged at this threshold.

        Parameters
        ----------
        threshold : float
            The threshold to advise.

        Returns
        -------
        str
            The start of a remedy, without a full stop.
        """
        if self.result.model and self.result.model.decided:  # given decisions outrank a threshold
            return f"Remove model.predicted and set model.threshold to {wording.exact(threshold)}"
        return f"Set model.threshold to {wording.exact(threshold)}"


@dataclass(frozen=True)
class Rule:
    """One test of an audit, as `rule` declares it."""

    id: str
    title: str
    test: str  # how it is detected
    why: str
    remedy: str
    limits: dict[str, float]
    cutoffs: dict[str, float]
    tasks: tuple[TaskName, ...]
    needs_model: bool
    needs_rows: bool
    function: RuleFunction

    def apply(self, result: "Result", spec: "Spec") -> list[Finding]:
        """Run the rule with the spec's limits. There is always a finding, if only that it could not be checked."""
        context = RuleContext(self, result, spec)
        if self.needs_rows and not result.rows.evaluated:
            return [context.unchecked("There are no rows in dataset.window to check.")]
        if self.needs_model and not spec.model:
            return [context.not_applicable("Add a model, with its predictions, to the spec.")]
        limits = {name: value for name, value in spec.rules.get(self.id, {}).items() if name in self.limits}
        findings = list(_yielded_and_returned(self.function(context, **as_declared(limits, self.limits))))
        if not all(isinstance(finding, Finding) and finding.rule == self.id for finding in findings):
            raise TypeError("a rule must yield what context.finding() or context.unchecked() returns")
        return findings or [context.unchecked("The rule reported nothing. Have it yield a pass where it holds.")]


def _yielded_and_returned(answer: Iterable[Finding] | Finding | None) -> Iterator[Finding]:
    """A finding may be returned, too. In a function that also yields, Python would drop it unseen."""
    if isinstance(answer, Generator):
        answer = yield from answer
    if isinstance(answer, Iterable) and not isinstance(answer, Finding):
        yield from answer
    elif answer is not None:
        yield answer


def rule(
    id: str,
    title: str,
    *,
    why: str,
    remedy: str,
    tasks: str | Iterable[str] = ALL_TASKS,
    needs_model: bool = True,
    needs_rows: bool = True,
    cutoffs: Mapping[str, float] | None = None,
) -> Callable[[RuleFunction], Rule]:
    """Declare a rule, by decorating a function that takes a `RuleContext` and yields findings.

    The function's docstring says what it tests. Its keyword-only arguments with numbers as defaults are its limits,
    which a spec can change under ``rules``.

    Parameters
    ----------
    id : str
        Such as "house.min-recall". If the part before the dot is a built-in check, such as "leakage", the rule is
        reported in that check's section. Otherwise it is reported under "Additional rules".
    title : str
        What holds when the rule passes.
    why : str
        Why it matters.
    remedy : str
        What to do when it fires.
    tasks : str or iterable of str, default all
        Any of "binary", "multiclass" and "regression". Other audits leave the rule out.
    needs_model : bool, default True
        Whether the rule is unchecked when the spec has no model.
    needs_rows : bool, default True
        Whether the rule is unchecked when ``dataset.window`` holds no rows.
    cutoffs : mapping of str to float, optional
        For built-in rules: further limits, which are read while measuring and not by the function. A result records
        only those that the spec changes.

    Returns
    -------
    callable
        The decorator. It returns a `Rule`, which is a plugin for `audit.run` or `audit.evaluate`.

    Examples
    --------
    >>> @rule("house.rows", "Enough rows", why="Policy asks for them.", remedy="Evaluate on a longer period.")
    ... def enough_rows(context, *, min_rows=1000):
    ...     rows = context.result.rows.evaluated
    ...     yield context.finding("pass" if rows >= min_rows else "fail", f"{rows} rows were evaluated.", rows=rows)
    """
    if not isinstance(id, str) or not re.fullmatch(r"[a-z][a-z0-9_-]*\.[a-z0-9][a-z0-9_-]*", id):
        raise InputError(f"'{id}' cannot be a rule's id. Write it as group.name in lower case, as in house.min-recall.")

    def declare(function: RuleFunction) -> Rule:
        return Rule(
            id=id,
            title=title,
            test=" ".join((function.__doc__ or "").split()),
            why=why,
            remedy=remedy,
            limits=keyword_defaults(function, f"The rule '{id}'"),
            cutoffs=dict(cutoffs or {}),
            tasks=parse_tasks(tasks, f"The rule '{id}'"),
            needs_model=needs_model,
            needs_rows=needs_rows,
            function=function,
        )

    return declare
