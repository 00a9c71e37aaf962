# "No" for everyone, on all 45,211 rows: 88.3% accurate, and it finds nobody.
# Make the data first: python examples/bank_marketing/prepare.py
dataset: {source: ../examples/bank_marketing/data/bank.parquet, target: y, id: row_id, held_out: true,
          ignore: ["*_split", called_on]}
timing: {known_before: ["*"], known_after: [duration]}
model: {name: No for everyone, source: ../examples/bank_marketing/data/predictions.parquet, predicted: always_no,
        features: []}
decision: {metric: accuracy}
