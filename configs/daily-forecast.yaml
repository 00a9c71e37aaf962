# One series, forecast 14 days ahead from each cutoff. The rows before the first cutoff have only the outcome.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Daily visits (synthetic)
dataset: {source: ../examples/synthetic/data/visits.csv, target: visits, time: day}
forecast: {origin: cutoff}      # the season, 7 days, follows from the daily step
timing: {decision: at the end of the cutoff day, known_before: ["*"]}
model: {name: Two-week forecast, value: forecast}
