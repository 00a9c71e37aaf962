"""The bins that all partitions share: of each feature, the outcome, segments and periods."""
