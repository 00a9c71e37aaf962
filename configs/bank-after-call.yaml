# The model with duration is legitimate for another decision: whom to follow up once the call has ended.
# Make the data first: python examples/bank_marketing/prepare.py
dataset: {source: ../examples/bank_marketing/data/bank.parquet, target: y, id: row_id, split: random_split,
          ignore: [time_split, called_on]}
timing:
  decision: after the call has ended
  known_before: ["*", duration]
model: {source: ../examples/bank_marketing/data/predictions.parquet, score: random_with_duration, excludes: []}
