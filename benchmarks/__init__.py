"""Measurements of speed, and of the audit's own error rates. docs/ holds their figures."""
