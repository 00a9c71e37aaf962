"""The rules on stability within one audit, and between audits."""
