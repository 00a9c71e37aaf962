# A vendor's credit score: a cut-off, no features, and scores that are not probabilities.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Bureau score (synthetic)
dataset: {source: ../examples/synthetic/data/credit.csv, target: defaulted, held_out: true}
timing:
  decision: at application
  known_before: ["*"]           # the owner vouches for features that are not in the file
model:
  name: Vendor score
  score: bureau_score
  direction: lower              # a low score is a likely default
  threshold: 620                # flagged below this
  claims: {gini: 0.6}
decision:
  metric: gini
  priority: ranking
