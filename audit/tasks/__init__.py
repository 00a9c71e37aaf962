"""What differs between binary, multiclass and regression audits: spec keys, sums, baselines and the threshold."""
