# Class weights buy recall with precision, as a lower threshold does, and the scores stop being probabilities.
# Make the data first: python examples/bank_marketing/prepare.py
dataset: {source: ../examples/bank_marketing/data/bank.parquet, target: y, id: row_id, split: random_split,
          ignore: [time_split, called_on]}
timing: {known_before: ["*"], known_after: [duration]}
model:
  name: Boosted trees, weighted
  source: ../examples/bank_marketing/data/predictions.parquet
  score: random_weighted
  threshold: 0.5
  class_weight: {yes: 7.5}
  excludes: [duration]
decision: {priority: balanced}
