# One spec for every quarter. examples/bank_marketing/replay.py runs it from 2008 to 2010; run today, it finds the
# feed stale. Make the data first: python examples/bank_marketing/prepare.py
title: Term-deposit call list, quarterly
dataset:
  source: ../examples/bank_marketing/data/bank.parquet
  target: y
  id: row_id
  time: called_on
  window: last 3mo              # ends at the time of the run, or at timing.as_of
  ignore: ["*_split"]
timing: {known_before: ["*"], known_after: [duration]}
model:
  name: Boosted trees, trained in 2008
  source: ../examples/bank_marketing/data/predictions.parquet
  score: first_model
  trained_until: 2008-07-31
  excludes: [duration]
decision: {capacity: 20%}
