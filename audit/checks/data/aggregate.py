"""What the data check counts in each partition."""

from audit.stats.arrays import Array, sum_by


def count_labels_by_side(
    flags: Array | None, label_absent: Array | None, unlabelled_flags: Array | None
) -> Array | None:
    """Count rows by whether they are flagged, and then by whether they lack a label.

    A row lacks one if it is evaluated with no record in the labels' table, or is left out for having none.
    """
    if flags is None or unlabelled_flags is None:
        return None
    counts = sum_by((flags > 0) * 2 + (False if label_absent is None else label_absent), (2, 2))
    counts[:, 1] += sum_by(unlabelled_flags > 0, (2,))
    return counts
