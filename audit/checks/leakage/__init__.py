"""Temporal leakage: what is declared, proven or suspected, and what the split lets through."""
