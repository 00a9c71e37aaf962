"""Audit a model's predictions. Names load on first use, so that the command starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"
__all__ = ["AuditFailed", "AuditResult", "InputError", "compare", "evaluate", "load", "run", "verify"]

if TYPE_CHECKING:
    from audit.api import AuditFailed, AuditResult, compare, evaluate, load, run, verify
    from audit.errors import InputError


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("audit.api"), name)
    raise AttributeError(f"module 'audit' has no attribute {name!r}")
