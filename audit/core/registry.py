"""The rules and metrics that a user adds to one run. Nothing is registered for the whole process."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Self

from audit.core.metric import Metric
from audit.core.metrics import ALIASES, METRICS, ON_REQUEST
from audit.core.optimum import with_trivial_optimum
from audit.core.rule import Rule
from audit.core.status import TaskName
from audit.errors import InputError, nearest

Plugin = Rule | Metric | ModuleType
_PREFIXES = re.compile(r"((val|valid|validation|test|eval)_)?(?P<negated>neg_)?")  # Keras's, and scikit-learn's
_OF_OTHER_TASKS = {
    "ranking": r"(n?dcg|mrr|map)(_score|\W.*|_at_.*)?|.*(@|_at_)(k|\d+)",
    "multilabel": r"hamming(_loss)?|subset_accuracy|\w+_samples",
    "censored": r"c_?index|concordance(_index)?|integrated_brier(_score)?",
}


@dataclass(frozen=True)
class Registry:
    """One run's plugins, and the lookup of a metric among those and the built-in ones."""

    rules: tuple[Rule, ...] = ()
    metrics: dict[str, Metric] = field(default_factory=dict)
    of_quantities: bool = False  # whether the spec predicts a quantity, for which Gini means the Lorenz curve's

    @classmethod
    def of(cls, plugins: Plugin | Iterable[Plugin]) -> Self:
        """Collect rules and metrics, given one by one or as the modules that define them."""
        rules: dict[str, Rule] = {}
        metrics: dict[str, Metric] = {}
        for plugin in _unpacked(plugins):
            if isinstance(plugin, Rule):
                if rules.setdefault(plugin.id, plugin) is not plugin:
                    raise InputError(f"Two plugins are both the rule '{plugin.id}'. Rename one.")
            elif plugin.name in (*METRICS, "loss"):
                raise InputError(f"'{plugin.name}' is a built-in metric. Give the plugin's another name.")
            elif metrics.setdefault(plugin.name, plugin) is not plugin:
                raise InputError(f"Two plugins are both the metric '{plugin.name}'. Rename one.")
        return cls(tuple(rules.values()), metrics)

    @property
    def known_metrics(self) -> dict[str, Metric]:
        """Every metric that a spec may name, by name."""
        return METRICS | ON_REQUEST | self.metrics

    def parse(self, spelling: str) -> tuple[Metric, bool]:
        """Find the metric that a spec means, as in `val_AUC` or `pinball(quantile=0.9)`.

        Also tells whether it is negated, as scikit-learn's scorer `neg_log_loss` is a loss with its sign turned.
        """
        if spelling in self.metrics:
            return self.metrics[spelling], False
        written, _, arguments = spelling.strip().removesuffix(")").partition("(")
        name, negated = re.sub(r"[\s-]+", "_", written.strip().lower()), False
        if name not in self.metrics and (prefix := _PREFIXES.match(name)):
            name, negated = name[prefix.end() :], bool(prefix["negated"])
        if name == "gini" and self.of_quantities:
            name = "lorenz_gini"
        known = self.known_metrics
        metric = known.get(name) or known.get(ALIASES.get(name, name))
        if metric is None:
            for task, pattern in _OF_OTHER_TASKS.items():
                if re.fullmatch(pattern, name):
                    raise InputError(
                        f"'{spelling}' judges a {task} task, which this audit does not fit. {NEEDS_PLUGIN}"
                    )
            raise InputError(f"'{spelling}' is not a metric. {nearest(name, known)} {NEEDS_PLUGIN}")
        return metric.with_params(**_parameters(arguments, spelling)), negated

    def defines(self, metric: Metric) -> bool:
        """Tell whether a metric is a plugin's, with any values of its parameters."""
        return not metric.automatic and (metric.name in self.metrics or metric.family in self.metrics)

    def extra_metrics(self, task: TaskName, named: Iterable[str], suited: Iterable[str] = ()) -> list[Metric]:
        """List the metrics that not every audit has: the plugins', those `named`, and those `suited` to the target."""
        wanted = [*self.metrics.values(), *(self.parse(name)[0] for name in named)]
        extra = {metric.name: metric for metric in wanted if task in metric.tasks and metric.name not in METRICS}
        extra |= {name: replace(ON_REQUEST[name], automatic=True) for name in suited if name not in extra}
        return [with_trivial_optimum(metric) for metric in extra.values()]


NEEDS_PLUGIN = "If it is your own, add its plugin: --plugin MODULE, or plugins= in Python."


def _unpacked(plugins: Plugin | Iterable[Plugin]) -> Iterator[Rule | Metric]:
    given: object = plugins
    for plugin in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if isinstance(plugin, ModuleType):
            found = [value for value in vars(plugin).values() if isinstance(value, Rule | Metric)]
            if not found:
                raise InputError(
                    f"The plugin '{plugin.__name__}' has no rule or metric. Declare a rule with @audit.rule, or assign "
                    "an audit.Metric to a name at the top level."
                )
            yield from found
        elif isinstance(plugin, Rule | Metric):
            yield plugin
        else:
            raise InputError(
                f"A plugin is a rule from @audit.rule, an audit.Metric or a module, and not a {type(plugin).__name__}."
            )


def _parameters(arguments: str, spelling: str) -> dict[str, float]:
    params = {}
    for argument in filter(str.strip, arguments.split(",")):
        found = re.fullmatch(r"\s*(\w+)\s*=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*", argument)
        if not found or found[1] in params:
            raise InputError(f"'{spelling}': give each parameter once, by name and as a number: pinball(quantile=0.9).")
        params[found[1]] = float(found[2])
    return params
