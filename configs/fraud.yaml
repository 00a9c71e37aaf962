# Fraud: a very rare positive class, a cost that varies by row, and labels that take a month to settle.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Card fraud (synthetic)
dataset: {source: ../examples/synthetic/data/fraud.csv, target: fraud, id: payment_id, time: paid_at}
timing:
  decision: when the payment is authorised
  known_before: [amount, distance]
  known_at: {velocity: velocity_at}     # proven on every row, from its timestamp
  horizon: 30d
  as_of: 2025-07-01
model: {name: Fraud score, score: p_fraud, threshold: 0.04, trained_until: 2024-11-15}
decision:
  costs: {false_positive: 4, true_positive: 4, false_negative: {column: amount}}    # a review costs 4 either way
