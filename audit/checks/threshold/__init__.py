"""The operating point: a threshold for two classes, coverage for more, and a tolerance for regression."""
