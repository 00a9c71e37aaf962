"""One small, sound audit for each task, which the rules' unit tests change and judge again."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from pydantic import BaseModel

import audit
from audit.checks.catalog import BUILT_IN_RULES
from audit.result.record import Result
from audit.spec.loading import load_spec
from audit.spec.models import Spec
from tests.helpers import CLASS_SCORES, VALUE, dated, quantity, spec_of, three_classes

RULES = {rule.id: rule for rule in BUILT_IN_RULES}


def changed(whole, path, value):
    """Copy a model or a dict, with the value at a path of attributes and keys replaced."""
    if not path:
        return value
    key, *rest = path
    if isinstance(whole, BaseModel):
        return whole.model_copy(update={key: changed(getattr(whole, key), rest, value)})
    return whole | {key: changed(whole.get(key), rest, value)}


@dataclass(frozen=True)
class Audited:
    """A result and its spec. A change is given by its dotted path, which for the spec starts with "spec."."""

    result: Result
    spec: Spec

    def but(self, changes):
        result, spec = self.result, self.spec
        for path, value in changes.items():
            first, *rest = path.split(".")
            if first == "spec":
                spec = changed(spec, rest, value)
            else:
                result = changed(result, [first, *rest], value)
        return replace(self, result=result, spec=spec)

    def findings(self, rule, **limits):
        return RULES[rule].apply(self.result, self.spec.model_copy(update={"rules": {rule: limits}}))

    def finding(self, rule, **limits):
        (found,) = self.findings(rule, **limits)
        return found

    def status(self, rule, **limits):
        return self.finding(rule, **limits).status


def audited(table, model):
    """Train on the first 1,000 rows, and evaluate on the other 1,000."""
    times = dated(2000)
    table = table.assign(t=times.t, split=times.split, g=np.arange(2000) % 3)
    spec = spec_of(table, {"time": "t", "split": "split", "segments": "g"}, model)
    return Audited(audit.run(spec), load_spec(spec).spec)


@pytest.fixture(scope="session")
def binary():
    return audited(dated(2000), {"threshold": 0.3})


@pytest.fixture(scope="session")
def multiclass():
    return audited(three_classes(2000), CLASS_SCORES)


@pytest.fixture(scope="session")
def regression():
    return audited(quantity(2000), VALUE)
