# Screening, where a miss is far worse than an alarm: fix the recall, then see what it costs in precision.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Screening (synthetic)
dataset:
  source: ../examples/synthetic/data/screening.csv
  target: finding
  positive: disease
  fold: fold                    # out-of-fold predictions
  entity: patient               # two visits each, which are not independent
  segments: [clinic]
timing: {decision: before the biopsy, known_before: [clinic, age, marker, density]}
model: {name: Risk model, score: risk, threshold: 0.015}
decision:
  priority: recall
  requirements: {recall: {min: 0.9}, specificity: {min: 0.4}}
  outcomes: {false_positive: an unnecessary biopsy, false_negative: a missed case}
