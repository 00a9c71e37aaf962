"""What holds for every rule: no verdict from a handful, none from an empty test, and claims as written."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from audit.report.outline import Outline
from tests.helpers import CLASS_SCORES, finding, problems, run, sound, status, three_classes


def test_a_rule_that_does_not_apply_is_not_counted_as_unchecked():
    result = run(sound())
    unchecked = {each.rule: each.applies for each in result.findings if each.status == "unchecked"}
    assert (unchecked["stability.folds"], unchecked["baseline.challenger"], unchecked["segments.gap"]) == (
        False,
        False,
        True,
    )
    idle = list(unchecked.values()).count(False)
    assert f"{len(unchecked) - idle} of {len(result.rules) - idle} could not be checked" in Outline(result).summary


def test_nothing_is_judged_on_a_handful_of_rows():
    result = run(pd.DataFrame({"y": [0, 1] * 4, "p": [0.9, 0.1] * 4}), model={"threshold": 0.5})
    assert (status(result, "baseline.trivial"), list(problems(result))) == (
        "unchecked",
        [("imbalance.few-events", None)],
    )


def test_a_class_of_a_handful_has_no_figure_and_is_not_called_missed():
    table = three_classes().assign(pz=0.0)
    result = run(pd.concat([table[table.y != "z"], table[table.y == "z"][:4]]), model=CLASS_SCORES)
    assert result.class_details[2].metrics["recall"].value is None
    assert status(result, "imbalance.never-predicted") == "pass"


def test_macro_recall_counts_a_class_that_is_only_predicted():
    y = np.resize(list("abc"), 300)
    said = np.where(np.arange(300) % 10, y, "d")
    result = run(pd.DataFrame({"y": y, "said": said}), model={"score": None, "predicted": "said"})
    assert result.metrics["recall_macro"].value == pytest.approx(
        recall_score(y, said, average="macro", zero_division=0)
    )
    assert result.metrics["balanced_accuracy"].value == pytest.approx(0.9)


@pytest.mark.parametrize(
    ("metric", "written", "recomputed"),
    [
        ("auc", "0.90", r"0\.\d{3} "),
        ("auc", "91%", r"\d\d\.\d% "),
        ("accuracy", "0.87654", r"0\.\d{5} "),
        ("auc", 0.9, "0"),
    ],
)
def test_a_claim_is_quoted_as_written(metric, written, recomputed):
    result = run(sound(), model={"threshold": 0.5, "claims": {metric: written}})
    (found,) = [each for each in result.findings if each.rule == "metric.claim"]
    assert re.search(f"claimed to be {written}, and is {recomputed}", found.message)


def test_the_owners_word_is_not_shown_as_a_pass():
    result = run(sound())
    assert (finding(result, "leakage.held-out").status, Outline(result).status("leakage.held-out")) == (
        "pass",
        "declared",
    )
