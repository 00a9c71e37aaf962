"""The concepts that the rest is built from: Task, Metric, Baseline, Rule, Check and Finding."""
