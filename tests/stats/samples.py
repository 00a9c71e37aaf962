"""Seeded rows, and their weights by score, built without the code under test."""

import numpy as np


def scored_rows(seed=0, rows=300, weighted=False):
    """Labels, probabilities with many ties, and weights."""
    random = np.random.default_rng(seed)
    score = random.uniform(0.03, 0.97, rows).round(2)
    y = (random.random(rows) < score**2).astype(int)
    return y, score, random.uniform(0.2, 3, rows) if weighted else np.ones(rows)


def by_score(y, score, weight):
    """The distinct scores, and the weight of the negatives and of the positives at each."""
    keys = np.unique(score)
    return keys, np.array([[weight[(y == label) & (score == key)].sum() for key in keys] for label in (0, 1)])
