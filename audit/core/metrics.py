"""The built-in metrics, each declared once as a function of sums.

Sums may carry leading axes (resamples, thresholds), and the metrics broadcast over them. The tasks supply `total`;
`actual`, `chosen` and `hits` by class; `tp`, `fp`, `fn` and `tn`; `ranks`; and summed losses. Any other loss per
row is declared with `Metric.from_loss`, as `pinball` is.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf

import numpy as np

from audit.core.metric import Metric
from audit.core.status import ALL_TASKS, BINARY, CLASSIFICATION, MULTICLASS, REGRESSION, TaskName
from audit.errors import InputError
from audit.stats import deviance, ranking
from audit.stats.arrays import Array, Sums, ratio, total

ONE_CLASS = "the evaluated rows hold only one class"
NO_POSITIVES = "there are no positive cases"
NO_NEGATIVES = "there are no negative cases"
NEGATIVE_VALUES = "some actual values are negative"
MEASURED_APART = "no sum"  # what a metric needs if another check measures it, for the model alone
RATIO = "observed_over_expected"
DEVIANCES = ("poisson_deviance", "gamma_deviance", "tweedie_deviance")


def _proportion(
    name: str, label: str, part: str, whole: str, undefined: str, maxed_by: str = "", better: int = 1, aliases: str = ""
) -> Metric:
    """A ratio of confusion cells, each side written as in "TP + FN"."""

    def share(sums: Sums) -> tuple[Array, Array]:
        top, bottom = (np.sum([sums[cell] for cell in side.lower().split(" + ")], 0) for side in (part, whole))
        return top, bottom

    formula = " / ".join(f"({side})" if "+" in side else side for side in (part, whole))
    return Metric(
        name, label, formula, BINARY, "tp", lambda sums: ratio(*share(sums)), undefined, better,
        share=share, maxed_by=maxed_by, percent=True, listed=better != 0, aliases=aliases,
    )  # fmt: skip


def _loss(
    name: str, label: str, formula: str, tasks: tuple[TaskName, ...], key: str, least: float = 0, aliases: str = ""
) -> Metric:
    return Metric(name, label, formula, tasks, key, better=-1, bounds=(least, inf), aliases=aliases)


def _correct(sums: Sums) -> tuple[Array, Array]:
    return total(sums["hits"]), total(sums["actual"])


def _mean_defined(by_class: Array) -> Array:
    return ratio(np.nansum(by_class, -1), total(~np.isnan(by_class)))


def _balanced_accuracy(sums: Sums) -> Array:
    recalls = ratio(sums["hits"], sums["actual"])
    return np.where(total(sums["actual"] > 0) > 1, _mean_defined(recalls), np.nan)


def _mcc(sums: Sums) -> Array:
    actual, chosen, hits = (ratio(sums[key], sums["total"][..., None]) for key in ("actual", "chosen", "hits"))
    varied = (total(actual > 0) > 1) & (total(chosen > 0) > 1)
    spread = total(actual * (1 - actual)) * total(chosen * (1 - chosen)) * varied
    return ratio(total(hits - actual * chosen), np.sqrt(np.abs(spread)))


def by_class(name: str, sums: Sums) -> Array:
    """Compute the precision, recall or F1 of each class against the rest."""
    hits, actual, chosen = sums["hits"], sums["actual"], sums["chosen"]
    return ratio(hits, {"precision": chosen, "recall": actual, "f1": (actual + chosen) / 2}[name])


def _averages(name: str, label: str) -> list[Metric]:
    """As in scikit-learn, a class that only occurs, or is only predicted, counts as zero."""

    def macro(sums: Sums) -> Array:
        present = sums["actual"] + sums["chosen"] > 0
        return ratio(np.nansum(by_class(name, sums), -1), total(present))

    def weighted(sums: Sums) -> Array:
        return ratio(np.nansum(by_class(name, sums) * sums["actual"], -1), sums["total"])

    forms = {
        "macro": (f"mean over classes of each class's {label}", macro),
        "weighted": (f"each class's {label}, weighted by its share of the rows", weighted),
        "micro": (f"{label} of all classes pooled, which equals accuracy", lambda sums: ratio(*_correct(sums))),
    }
    return [
        Metric(
            f"{name}_{form}",
            f"{form} {label}",
            formula,
            MULTICLASS,
            "hits",
            compute,
            percent=name != "f1",
            aliases=f"{form}_{name}",
        )
        for form, (formula, compute) in forms.items()
    ]


def _r2(sums: Sums) -> Array:
    return 1 - ratio(sums["squared"], spread_of_target(sums))


def spread_of_target(sums: Sums) -> Array:
    """Compute the sum of squares of the target about its mean."""
    spread = sums["centred_squares"] - ratio(sums["centred"] ** 2, sums["total"])
    return np.where(spread > 1e-12 * sums["centred_squares"], spread, 0.0)


def _fbeta(tp: Array, fp: Array, fn: Array, tn: Array, *, beta: float = 1) -> Array:
    """(1 + β²) TP / ((1 + β²) TP + β² FN + FP)"""
    if beta <= 0:
        raise InputError("beta must be above 0.")
    return ratio((1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp)


def _pinball(y_true: Array, y_pred: Array, *, quantile: float = 0.5) -> Array:
    """mean of q × each shortfall and (1 − q) × each excess, at quantile q"""
    if not 0 < quantile < 1:
        raise InputError("the quantile must lie between 0 and 1, as in 0.9.")
    shortfall = y_true - y_pred
    return np.asarray(np.maximum(quantile * shortfall, (quantile - 1) * shortfall))


def _deviance(family: str, loss: Callable[..., Array], undefined: str) -> Metric:
    name, label = f"{family.lower()}_deviance", f"{family} deviance"
    metric = Metric.from_loss(name, loss, tasks=REGRESSION, label=label, bounds=(0, inf), undefined=undefined)
    return replace(metric, per_exposure=True, aliases=f"mean_{name} {family.lower()}")


def _observed_over_expected(sums: Sums) -> Array:
    return ratio(sums["observed"], sums["predicted"].clip(min=0))


_NOT_ABOVE_ZERO = "some values are negative, or a prediction is zero where the actual value is not"
_CALIBRATED = (*BINARY, *REGRESSION)

# fmt: off
_DECLARED = [
    Metric("accuracy", "accuracy", "correct predictions / all predictions", CLASSIFICATION, "hits",
           lambda s: ratio(*_correct(s)), share=_correct, percent=True,
           aliases="acc binary_accuracy categorical_accuracy sparse_categorical_accuracy"),
    Metric("balanced_accuracy", "balanced accuracy", "mean over classes of each class's recall", CLASSIFICATION,
           "hits", _balanced_accuracy, ONE_CLASS, percent=True),
    _proportion("precision", "precision", "TP", "TP + FP", "the model predicts no positives",
                "flagging only the single surest case", aliases="ppv positive_predictive_value"),
    _proportion("recall", "recall", "TP", "TP + FN", NO_POSITIVES, "flagging everyone",
                aliases="sensitivity tpr true_positive_rate"),
    _proportion("specificity", "specificity", "TN", "TN + FP", NO_NEGATIVES, "flagging nobody",
                aliases="tnr true_negative_rate"),
    _proportion("false_positive_rate", "false-positive rate", "FP", "TN + FP", NO_NEGATIVES, "flagging nobody", -1,
                aliases="fpr"),
    _proportion("npv", "negative predictive value", "TN", "TN + FN", "the model predicts no negatives",
                "clearing only the single safest case", aliases="negative_predictive_value"),
    _proportion("flagged", "share flagged", "TP + FP", "TP + FP + FN + TN", "there are no rows", better=0,
                aliases="selection_rate share_flagged"),
    Metric("f1", "F1", "2 TP / (2 TP + FP + FN)", BINARY, "tp",
           lambda s: ratio(2 * s["tp"], 2 * s["tp"] + s["fp"] + s["fn"]), "no case is positive or predicted so",
           aliases="f1_score f_score"),
    *_averages("precision", "precision"),
    *_averages("recall", "recall"),
    *_averages("f1", "F1"),
    Metric("mcc", "MCC", "Matthews correlation between the predicted and the actual class", CLASSIFICATION, "hits",
           _mcc, "the predictions or the outcomes hold only one class", bounds=(-1, 1), aliases="matthews_corrcoef"),
    Metric("roc_auc", "ROC-AUC", "chance that a positive outranks a negative, ties counting half", BINARY, "ranks",
           lambda s: ranking.roc_auc(s["ranks"]), ONE_CLASS, aliases="auc auroc auc_roc c_statistic"),
    Metric("gini", "Gini", "2 × ROC-AUC − 1", BINARY, "ranks",
           lambda s: 2 * ranking.roc_auc(s["ranks"]) - 1, ONE_CLASS, bounds=(-1, 1), rescaled=True),
    Metric("ks", "KS", "largest gap between recall and the false-positive rate over all thresholds", BINARY, "ranks",
           lambda s: ranking.ks(s["ranks"]), ONE_CLASS),
    Metric("average_precision", "average precision", "mean of the precision at each positive's score", BINARY,
           "ranks", lambda s: ranking.average_precision(s["ranks"]), NO_POSITIVES, aliases="ap pr_auc auprc aucpr"),
    Metric("roc_auc_macro", "macro ROC-AUC", "mean over classes of the ROC-AUC of each against the rest", MULTICLASS,
           "class_auc", lambda s: _mean_defined(s["class_auc"]), ONE_CLASS, aliases="roc_auc_ovr"),
    Metric("average_precision_macro", "macro average precision", "mean over classes of each one's average precision",
           MULTICLASS, "class_precision", lambda s: _mean_defined(s["class_precision"]), ONE_CLASS),
    _loss("log_loss", "log loss", "mean of −ln(probability given to the actual class)", CLASSIFICATION, "log_loss",
          aliases="logloss cross_entropy binary_crossentropy categorical_crossentropy binary_logloss mlogloss"),
    _loss("brier", "Brier score", "mean squared error of the probability (summed over classes, past two)",
          CLASSIFICATION, "brier", aliases="brier_score"),
    _loss("mae", "MAE", "mean of |predicted − actual|", REGRESSION, "absolute", aliases="mean_absolute_error"),
    Metric("rmse", "RMSE", "square root of the mean of (predicted − actual)²", REGRESSION, "squared",
           lambda s: np.sqrt(ratio(s["squared"], s["total"])), better=-1, bounds=(0, inf),
           aliases="root_mean_squared_error"),
    Metric("r2", "R²", "1 − squared error / squared error of the mean", REGRESSION, "squared", _r2,
           "every actual value is the same", bounds=(-inf, 1), rescaled=True, aliases="r_squared r2_score"),
    Metric("median_absolute_error", "median absolute error", "median of |predicted − actual|", REGRESSION,
           "error_weights", lambda s: ranking.weighted_median(s["error_sizes"], s["error_weights"]),
           better=-1, bounds=(0, inf)),
    Metric("mape", "MAPE", "mean of |predicted − actual| / |actual|", REGRESSION, "relative",
           lambda s: np.where(s["zeros"] > 0, np.nan, ratio(s["relative"], s["total"])),
           "some actual values are zero", better=-1, bounds=(0, inf), percent=True,
           aliases="mean_absolute_percentage_error"),
    Metric("bias", "bias", "mean of predicted − actual", REGRESSION, "signed",
           better=0, bounds=(-inf, inf)),
    Metric(RATIO, "observed over expected", "sum of actual / sum of predicted", _CALIBRATED, "predicted",
           _observed_over_expected, "the predictions add up to nothing", better=0, bounds=(0, inf), listed=False,
           aliases="oe oe_ratio actual_over_expected ae_ratio"),
    _loss("cost", "cost per row", "mean of the declared cost of each row's outcome", ALL_TASKS, "cost", -inf),
    Metric("net_benefit", "net benefit", "(TP − FP × t / (1 − t)) / rows, at threshold probability t", BINARY, "odds",
           lambda s: ratio(s["tp"] - s["fp"] * s["odds"], s["total"]), bounds=(-inf, inf)),
]
_ON_REQUEST = [
    Metric.from_confusion("fbeta", _fbeta, label="F-beta", bounds=(0, 1)),
    Metric.from_loss("pinball", _pinball, tasks=REGRESSION, label="pinball loss", bounds=(0, inf)),
    _deviance("Poisson", deviance.poisson, _NOT_ABOVE_ZERO),
    _deviance("gamma", deviance.gamma, "some actual or predicted values are not above zero"),
    _deviance("Tweedie", deviance.tweedie, _NOT_ABOVE_ZERO),
    Metric("lorenz_gini", "Gini (Lorenz)", "1 − 2 × area under the Lorenz curve, with rows by rising prediction",
           REGRESSION, "lorenz", lambda s: ranking.lorenz_gini(s["lorenz"]), "every actual value is zero",
           bounds=(-1, 1), aliases="gini_lorenz"),
    Metric("lift", "top-decile lift", "actual rate in the tenth that is predicted highest / overall rate", REGRESSION,
           "lorenz", lambda s: ranking.top_decile_lift(s["lorenz"]), "every actual value is zero", bounds=(0, inf),
           aliases="top_decile_lift"),
    Metric("wape", "WAPE", "sum of |predicted − actual| / sum of |actual|", REGRESSION, "absolute",
           lambda s: ratio(s["absolute"], s["magnitude"]), "every actual value is zero", better=-1, bounds=(0, inf),
           percent=True, rescaled=True, aliases="wmape"),
    Metric("mase", "MASE", "mean over series of MAE / the seasonal naive rule's MAE on the training rows", REGRESSION,
           "scaled", lambda s: ratio(s["scaled"], s["series"]), "no series has training rows whose values change",
           better=-1, bounds=(0, inf), aliases="mean_absolute_scaled_error"),
    Metric("calibration_slope", "calibration slope", "slope of the outcome on the prediction, or on its log odds",
           _CALIBRATED, MEASURED_APART, undefined="the predictions do not vary, or separate the outcomes", better=0,
           bounds=(-inf, inf), listed=False, aliases="slope"),
    Metric("calibration_intercept", "calibration intercept", "what the log odds need added to be right on average",
           BINARY, MEASURED_APART, undefined="no finite intercept fits", better=0, bounds=(-inf, inf), listed=False,
           aliases="intercept"),
    Metric("psi", "PSI", "population stability index of the predictions, in the deciles of the training rows' own",
           ALL_TASKS, MEASURED_APART, undefined="there are no training rows with predictions", better=-1,
           bounds=(0, inf), listed=False, aliases="population_stability_index score_psi"),
]
# fmt: on

METRICS = {metric.name: metric for metric in _DECLARED}  # computed in every audit of their task
ON_REQUEST = {
    metric.name: metric for metric in _ON_REQUEST
}  # computed where the spec names them, or they suit the target
ALIASES = {alias: metric.name for metric in (*_DECLARED, *_ON_REQUEST) for alias in metric.aliases.split()}
ALIASES |= {"fbeta_score": "fbeta", "mean_pinball_loss": "pinball"}
