# Multiclass: four queues, one of them rare and costly to miss.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Ticket routing (synthetic)
dataset: {source: ../examples/synthetic/data/tickets.csv, target: queue, held_out: true}
timing: {decision: when the ticket arrives, known_before: ["*_words"]}
model:
  name: Router
  class_scores: {billing: p_billing, technical: p_technical, account: p_account, legal: p_legal}
decision:
  metric: accuracy
  costs:                        # actual, then predicted; what is not listed costs nothing
    billing: {technical: 1, account: 1, legal: 3}
    technical: {billing: 1, account: 1, legal: 3}
    account: {billing: 1, technical: 1, legal: 3}
    legal: {billing: 20, technical: 20, account: 20}
