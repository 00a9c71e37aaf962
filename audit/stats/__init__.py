"""Pure numerics: tallies, ranking statistics, intervals and calibration."""

ALPHA = 0.005  # for every statistical warning, after its own scan's correction
CRITICAL_Z = 2.807  # the standard errors that ALPHA stands for, on two sides
