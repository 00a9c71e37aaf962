# Before any training, with nothing declared: the audit shows the accuracy trap and suspects duration.
# Make the data first: python examples/bank_marketing/prepare.py
dataset: {source: ../examples/bank_marketing/data/bank.parquet, target: y, time: called_on, id: row_id,
          ignore: ["*_split"]}
