# The honest version: no call duration, and tested on the latest calls. The threshold follows from the costs.
# Make the data first: python examples/bank_marketing/prepare.py
title: Term-deposit call list, tested on later calls
dataset:
  source: ../examples/bank_marketing/data/bank.parquet
  target: y
  positive: yes
  id: row_id
  time: called_on
  split: time_split
  ignore: [random_split]
timing:
  decision: before the call is placed
  known_before: ["*"]           # a name below beats this pattern
  known_after: [duration]
model:
  name: Boosted trees, without duration
  source: ../examples/bank_marketing/data/predictions.parquet
  score: time_without_duration
  excludes: [duration]
challengers:
  - {name: with duration, source: ../examples/bank_marketing/data/predictions.parquet, score: time_with_duration}
  - {name: class weights, source: ../examples/bank_marketing/data/predictions.parquet, score: time_weighted,
     excludes: [duration]}
decision:
  costs: {false_positive: 8, false_negative: 80}
