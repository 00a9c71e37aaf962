"""Ranking, multilabel and censored tasks are named as that, and their look-alikes are not."""

import numpy as np
import pandas as pd
import pytest

import audit
from tests.helpers import VALUE, finding, quantity, refusal, run, sound, status

RANDOM = np.random.default_rng(0)
ROWS = np.arange(3000)
DECIDED = {"score": None, "predicted": "said"}


def labelled(*names):
    y = RANDOM.choice(names, 3000)
    return pd.DataFrame({"y": y, "said": np.where(RANDOM.random(3000) < 0.7, y, names[0])})


@pytest.mark.parametrize(
    ("kind", "table", "dataset", "model"),
    [
        ("ranking", quantity().assign(y=ROWS % 5, query_id=ROWS // 10), {}, VALUE),
        ("ranking", sound(3000).assign(y=(ROWS % 6 == 0) * 1, race=ROWS // 6), {"entity": "race"}, {}),
        ("multilabel", labelled("cat", "dog", "bird", "cat|dog", "dog|bird"), {}, DECIDED),
        ("multilabel", labelled("['a']", "['b']", "['a', 'b']"), {}, DECIDED),
        ("censored", quantity().rename(columns={"y": "time"}).assign(status=ROWS % 2), {"target": "time"}, VALUE),
        ("censored", quantity().assign(open=lambda t: t.y >= 21, y=lambda t: t.y.clip(upper=21)), {}, VALUE),
    ],
)
def test_another_kind_of_task(kind, table, dataset, model):
    found = finding(run(table, dataset, model), "data.task")
    assert (found.status, f"a {kind} task" in found.message) == ("warn", True)


@pytest.mark.parametrize(
    ("table", "dataset", "model"),
    [
        (sound(3000).assign(who=ROWS // 6, query_id=ROWS // 10), {"entity": "who"}, {}),
        (labelled("Portland, OR", "Salem, OR", "Portland, ME", "Boston"), {}, DECIDED),
        (labelled("A", "A+", "B", "B+"), {}, DECIDED),
        (quantity().rename(columns={"y": "delivery_time"}).assign(event=ROWS % 2), {"target": "delivery_time"}, VALUE),
    ],
)
def test_a_look_alike(table, dataset, model):
    assert status(run(table, dataset, model), "data.task") == "pass"


def test_a_spec_or_an_array_that_names_another_task():
    assert "does not fit a survival task" in refusal(quantity(), {"task": "survival"}, VALUE)
    for metric, kind in {"NDCG@10": "ranking", "precision@5": "ranking", "c-index": "censored"}.items():
        assert f"a {kind} task" in refusal(sound(), decision={"metric": metric})
    assert "multilabel" in refusal(sound(), {"target": ["y", "a"]})
    assert "'cat;dog'. This audit does not fit" in refusal(sound(3000).assign(y=labelled("cat", "dog", "cat;dog").y))
    with pytest.raises(audit.InputError, match="multilabel"):
        audit.evaluate(np.eye(3), np.eye(3))
