"""Two classes at every threshold: the four outcomes, and thresholds that read well."""

import numpy as np

from audit.stats.arrays import Array, Sums, from_top, ratio, roundest, total
from audit.stats.tally import Tally


def confusion_sums(tp: Array, fp: Array, fn: Array, tn: Array) -> Sums:
    """Arrange the four confusion counts as the sums that metrics read."""
    by_class = {"actual": [tn + fp, tp + fn], "chosen": [tn + fn, tp + fp], "hits": [tn, tp]}
    cells = {"tp": tp, "fp": fp, "fn": fn, "tn": tn, "total": tp + fp + fn + tn}
    return cells | {name: np.stack(pair, -1) for name, pair in by_class.items()}


def confusion_at_thresholds(ranks: Array, at: Array | slice = slice(None)) -> Sums:
    """Compute the confusion sums with the threshold at each distinct score, and last above them all.

    `ranks` has the weight of the negatives and of the positives at each score, and `at` selects thresholds.
    """
    fp, tp = from_top(ranks)[:, at]
    tn, fn = from_top(ranks[:, ::-1])[:, ::-1][:, at]
    return confusion_sums(tp, fp, fn, tn)


def cuts_at(tally: Tally, positions: Array, sign: int) -> Array:
    """Choose thresholds with few digits, in the score's own units, that flag all from each position up."""
    keys = tally.keys
    margin = max(float(keys[-1] - keys[0]), abs(float(keys[-1])) * 1e-6, 1e-300) / 100
    padded = np.r_[keys[0] - margin, keys, keys[-1] + margin]
    below, at = padded[positions], padded[positions + 1]
    if "moved" in tally.columns:  # a merged key stands for scores that reach up to the next one
        below = np.where(np.r_[0, tally["moved"]][positions] > 0, np.nextafter(at, -np.inf), below)
    return roundest(below, at) if sign > 0 else roundest(-at, -below)


def cut_at(tally: Tally, position: int, sign: int) -> float:
    """Choose one threshold, as `cuts_at` does."""
    return float(cuts_at(tally, np.array([position]), sign)[0])


def stored_cut(threshold: float, sign: int) -> float:
    """Convert a threshold to the stored scores, which are `sign` times the model's and are flagged from it up.

    That means `score >= threshold` where a high score is positive, and `score < threshold` where a low one is.
    """
    return threshold if sign > 0 else float(np.nextafter(-threshold, np.inf))


def at_prevalence(sums: Sums, prevalence: float, weights: Array) -> Sums:
    """Reweight sums as if the two classes, whose present `weights` are given, occurred at this prevalence."""
    factor = np.nan_to_num(ratio(np.array([1 - prevalence, prevalence]) * total(weights)[..., None], weights))
    return {name: values if name == "rows" else values * factor[..., None] for name, values in sums.items()}
