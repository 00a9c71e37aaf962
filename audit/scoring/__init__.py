"""Scoring a model or a baseline: sums over its rows, and from those its metrics with intervals."""
