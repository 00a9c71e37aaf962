# A rating scale, validated out of time. It is right on average, and understates the risk of its best grade.
# The data is synthetic. Make it first: python examples/synthetic/make_data.py
title: Application scorecard (synthetic)
dataset:
  source: ../examples/synthetic/data/scorecard.csv
  target: defaulted
  time: applied_on
  split: {column: sample, train: DEV, validation: OOS, test: OOT}   # only OOT is judged; all three are shown
  protected:
    age_band: {reference: 41-61, favourable: negative}              # an applicant wants not to be flagged
timing: {decision: at application, known_before: [age_band, utilisation, arrears, income]}
model: {name: Scorecard, score: pd, grade: rating, threshold: 0.06}
decision:
  priority: probability
  requirements:
    gini: {min: 0.4}
    psi: {max: 0.1}                                                 # of the scores, from DEV to OOT
    observed_over_expected: {min: 0.8, max: 1.25}
