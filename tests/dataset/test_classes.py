"""When two spellings are one class, and when they are two."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.helpers import CLASS_SCORES, refusal, run, sound, three_classes, values

DECIDED = {"score": None, "predicted": "d"}


def test_spellings_that_the_model_emits_and_the_labels_hold_are_classes():
    y = np.resize(list("aAtT"), 400)
    result = run(pd.DataFrame({"y": y, "d": np.char.swapcase(y)}), model=DECIDED)
    assert (sorted(result.data.classes), result.metrics["accuracy"].value) == (["A", "T", "a", "t"], 0)


def test_so_are_those_that_the_spec_names():
    table = three_classes()
    cased = table.assign(y=table.y.replace({"y": "X"}))
    model = {"score": None, "class_scores": {"x": "px", "X": "py", "z": "pz"}}
    assert values(run(cased, model=model)) == values(run(table, model=CLASS_SCORES))
    two = sound().assign(y=lambda rows: np.where(rows.y, "A", "a"))
    expected = values(run(sound()))
    assert values(run(two, {"positive": "A", "negative": "a"})) == expected
    assert values(audit.evaluate(two.y, np.c_[1 - two.p, two.p], classes=["a", "A"], positive="A")) == expected


@pytest.mark.parametrize(
    ("labels", "decisions", "dataset"),
    [
        (["cat", "Cat", "dog", "owl"], ["cat", "cat", "dog", "owl"], {}),
        (["cat", "cat", "dog", "owl"], ["Cat", "cat", "DOG", "owl"], {}),
        (["yes", "Yes", "no", "No"], ["Yes", "yes", "No", "no"], {}),
        (["spam", "Spam", "ham", "ham"], ["Spam", "spam", "ham", "ham"], {"positive": "spam"}),
    ],
)
def test_careless_spellings_stay_one_class(labels, decisions, dataset):
    assert run(pd.DataFrame({"y": labels * 50, "d": decisions * 50}), dataset, DECIDED).metrics["accuracy"].value == 1


def test_two_spellings_of_a_class_do_not_overwrite_each_other():
    costs = {"costs": {"x": {"y": 9, "Y": 1}}}
    assert "name the same class" in refusal(three_classes(), model=CLASS_SCORES, decision=costs)
    assert "name the same class" in refusal(sound(), model={"class_weight": {"1": 5, "true": 1}})
