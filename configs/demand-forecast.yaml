# Regression: weekly demand by store, where running out costs more than overstocking.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Demand forecast (synthetic)
dataset: {source: ../examples/synthetic/data/demand.csv, target: units, entity: store, time: week, segments: [promotion]}
timing: {decision: when the week's stock is ordered, known_before: [floor_area, promotion]}
model: {name: Forecaster, value: forecast, trained_until: 2024-12-29}
decision:
  metric: mape
  costs: {over: 1, under: 4}    # of one unit
