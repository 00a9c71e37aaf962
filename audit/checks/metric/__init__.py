"""Metric choice, and the figures that the owner claims or requires."""
