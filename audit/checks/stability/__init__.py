"""Stability: within the audited rows, and from one audit to the next."""
