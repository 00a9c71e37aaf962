"""Audit a model's predictions. Names load on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.3.0"
_HOMES = {
    "AuditFailed": "audit.api.result",
    "AuditResult": "audit.api.result",
    "InputError": "audit.errors",
    "Metric": "audit.core.metric",
    "RuleContext": "audit.core.rule",
    "rule": "audit.core.rule",
}  # the others are in audit.api.functions
__all__ = [
    "AuditFailed",
    "AuditResult",
    "InputError",
    "Metric",
    "RuleContext",
    "compare",
    "evaluate",
    "load",
    "rule",
    "run",
    "verify",
]

if TYPE_CHECKING:
    from audit.api.functions import compare, evaluate, load, run, verify
    from audit.api.result import AuditFailed, AuditResult
    from audit.core.metric import Metric
    from audit.core.rule import RuleContext, rule
    from audit.errors import InputError
else:  # hidden from type checkers, so that they still catch a misspelt name

    def __getattr__(name: str) -> object:
        if name in __all__:
            return getattr(import_module(_HOMES.get(name, "audit.api.functions")), name)
        raise AttributeError(f"module 'audit' has no attribute {name!r}")
