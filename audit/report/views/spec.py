"""The keys of a result's stored spec that reports read.

A stored spec is not validated again, since a later version may not accept it and it may name a plugin's metrics.
"""

from typing import TypedDict, cast

from audit.result.record import Result


class About(TypedDict, total=False):
    purpose: str
    owner: str
    limitations: list[str]


class Dataset(TypedDict, total=False):
    target: str
    id: list[str]
    exposure: str
    protected: dict[str, dict[str, str]]


class Timing(TypedDict, total=False):
    decision: str


class Model(TypedDict, total=False):
    name: str
    version: str
    source: object
    tuned_on: str
    class_weight: dict[str, float]
    trained_until: str


# One amount, `{column: NAME}`, or one actual class's amounts by predicted class.
Cost = float | dict[str, str | float]


class Decision(TypedDict, total=False):
    costs: dict[str, Cost]
    outcomes: dict[str, str]


class StoredSpec(TypedDict, total=False):
    about: About
    dataset: Dataset
    timing: Timing
    model: Model
    challengers: list[Model]
    decision: Decision


def stored_spec(result: Result) -> StoredSpec:
    """Return the spec as the result holds it: only the keys that were given."""
    return cast(StoredSpec, result.spec)  # it is the JSON form of a `Spec` that was valid
