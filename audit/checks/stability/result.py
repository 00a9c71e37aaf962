"""The stability check's part of the result."""

from audit.core.estimate import Part


class Drift(Part):
    psi: float
    p: float
