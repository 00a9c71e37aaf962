"""Pure numerics: tallies, metrics, intervals, calibration and the leakage screen."""

ALPHA = 0.005  # for every statistical warning, after its own scan's correction
