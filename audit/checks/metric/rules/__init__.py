"""The rules on the choice of metric, and on claims and requirements."""
