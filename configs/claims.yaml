# Claim counts over an exposure. No metric is named, so the audit chooses Poisson deviance and says why.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Motor claim frequency (synthetic)
dataset:
  source: ../examples/synthetic/data/claims.csv
  target: claims
  exposure: years               # the claims and their prediction are totals over this time
  split: split
  segments: [area]
timing: {decision: when the policy is priced, known_before: [driver_age, power, area]}
model: {name: Frequency model, value: expected_claims}
decision:
  requirements: {observed_over_expected: {min: 0.9, max: 1.1}}
