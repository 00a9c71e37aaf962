# The usual first model for UCI Bank Marketing: every column, a random split, judged by accuracy. It fails.
# Make the data first: python examples/bank_marketing/prepare.py
title: Term-deposit call list
about:
  purpose: Choose which customers to call about a term deposit.
  owner: Marketing analytics
  limitations:
    - The data is UCI Bank Marketing (Moro, Laureano and Cortez 2011), from one bank, 2008 to 2010.
    - The costs are illustrative.

dataset:
  source: ../examples/bank_marketing/data/bank.parquet
  target: y
  positive: yes
  id: row_id
  time: called_on
  split: random_split
  ignore: [time_split]
  segments: [marital, education]

timing:
  decision: before the call is placed
  known_before: [age, job, marital, education, default, balance, housing, loan, contact, day, month, campaign, pdays,
                 previous, poutcome]
  known_after: [duration]       # the length of the call

model:
  name: Boosted trees, all columns
  version: "1"
  source: ../examples/bank_marketing/data/predictions.parquet
  score: random_with_duration
  threshold: 0.5
  excludes: []                  # it uses every feature
  tuned_on: accuracy
challengers:
  - name: without duration
    source: ../examples/bank_marketing/data/predictions.parquet
    score: random_without_duration
    threshold: 0.5
    excludes: [duration]

decision:
  metric: accuracy
  costs: {false_positive: 8, false_negative: 80}
  outcomes: {false_positive: an unnecessary call, false_negative: a missed subscriber}

report:
  frameworks: [sr-26-2]
