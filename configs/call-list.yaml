# A call list with limited capacity: the threshold is whatever fills the day.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Call list (synthetic)
dataset:
  source: ../examples/synthetic/data/call_list.csv
  target: bought
  time: listed_at
  split: {test_from: 2025-02-01}
  segments: [region]
timing: {decision: when the day's list is drawn up, known_before: [region, site_visits, tenure]}
model: {name: Propensity model, score: p_buy}
challengers: [{name: current list, score: p_old}]
decision:
  metric: precision                     # sound here, since the length of the list is fixed
  capacity: {count: 20, per: day}       # or a share, such as 10%
  outcomes: {false_positive: an unnecessary call, false_negative: a missed sale}
