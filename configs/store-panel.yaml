# A panel of daily series, split by time. The audit verifies the two lagged features from the table itself.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Store sales (synthetic)
dataset:
  source: ../examples/synthetic/data/store_sales.csv
  target: units
  entity: store                 # tells the series apart
  time: day
  split: {test_from: 2025-06-09}
timing: {decision: each morning, known_before: [promotion]}
model: {name: Next-day forecast, value: forecast}
decision: {metric: mase}
