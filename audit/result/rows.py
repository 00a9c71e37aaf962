"""The account of every row."""

from audit.core.estimate import Part

# Stable codes, in the order in which they are tried.
LEFT_OUT = {
    "not_test": "in the training or validation split",
    "missing_split": "with no split or fold",
    "missing_time": "with no time of prediction or of settling",
    "immature_label": "with a label that has not settled",
    "outside_window": "outside the window",
    "other_label": "with a label that is neither positive nor negative",
    "label_absent": "absent from the labels' table",
    "missing_label": "with no label",
    "missing_score": "with no prediction",
    "infinite_score": "with an infinite score",
    "no_exposure": "with no exposure above zero",
    "zero_weight": "with a weight of zero",
}


class Rows(Part):
    read: int
    evaluated: int
    left_out: dict[str, int]
