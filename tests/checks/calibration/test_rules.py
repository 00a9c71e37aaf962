import pytest

from audit.checks.calibration.result import Calibration, ClassWeighting
from audit.core.estimate import Estimate
from tests.checks.parts import CHANCE, CLEAR, difference, estimate


def calibrated(audited, **faults):
    sound = {"mean_predicted": 0.2, "mean_observed": 0.2, "level": difference(0, p=1), "slope": difference(1, p=1)}
    calibration = Calibration(predicted=[], observed=[], **sound | {"odds_factor": estimate(1)} | faults)
    return audited.but({"calibration": calibration})


def odds(factor, p=0.0):
    return {"odds_factor": Estimate(value=factor), "level": difference(1, p=p)}


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        (odds(1.24), "pass"),
        (odds(1.26, CLEAR / 3), "warn"),
        (odds(0.81), "pass"),
        (odds(0.79), "warn"),
        (odds(2, CHANCE / 3), "pass"),
        (odds(None), "warn"),
        ({"slope": difference(1.24)}, "pass"),
        ({"slope": difference(1.26)}, "warn"),
        ({"slope": difference(0.79)}, "warn"),
        ({"shape": 0.14, "shape_p": 0}, "pass"),
        ({"shape": 0.16, "shape_p": 0}, "warn"),
        ({"mean_observed": 0.031}, "pass"),
        ({"mean_observed": 0.029}, "note"),
    ],
)
def test_reliability(binary, faults, expected):
    assert calibrated(binary, **faults).status("calibration.reliability") == expected


@pytest.mark.parametrize(
    ("faults", "expected"), [(odds(1.49), "pass"), (odds(1.51, CLEAR), "note"), (odds(3, CHANCE), "pass")]
)
def test_odds_that_suggest_class_weights(binary, faults, expected):
    assert calibrated(binary, **faults).status("calibration.shift") == expected


@pytest.mark.parametrize(("loss", "shown"), [(0.25, "0.250"), (None, "undefined")])
def test_declared_class_weights_are_described_and_an_undefined_loss_is_not_zero(binary, loss, shown):
    weighting = ClassWeighting(weights=[2, 8], weighted_log_loss=loss)
    message = binary.but({"model.class_weighting": weighting}).finding("calibration.shift").message
    assert f"log loss is {shown};" in message and "A weight of 4.00" in message


@pytest.mark.parametrize(
    ("faults", "costs", "expected"),
    [
        ({"level": difference(0.09)}, {}, "pass"),
        ({"level": difference(-0.11, p=CLEAR / 2)}, {}, "warn"),
        ({"level": difference(0.5, p=CHANCE / 2)}, {}, "pass"),
        ({"level": difference(0.5)}, {"over": 1.0, "under": 3.0}, "note"),
        ({"level": difference(0.5)}, {"over": 3.0, "under": 3.0}, "warn"),
        ({"slope": difference(1.24)}, {}, "pass"),
        ({"slope": difference(1.26)}, {"over": 1.0, "under": 3.0}, "warn"),
    ],
)
def test_bias(regression, faults, costs, expected):
    assert calibrated(regression, **faults).but({"spec.decision.costs": costs}).status("calibration.bias") == expected
