"""Pure numerics: tallies, metrics, intervals, calibration and the leakage screen."""
