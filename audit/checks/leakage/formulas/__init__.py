"""Formulas that reproduce a feature from the table itself. Each kind is sought on a sample, and confirmed on every row.

`search.py` runs the three searches:

- Among raw events: `events.py` confirms what `event_search.py` proposes, and `event_windows.py` computes it.
- Along each entity's series of outcomes: `look_ahead.py` confirms what `series_search.py` and `usual_windows.py`
  propose, and `series_formulas.py` computes it. `time_windows.py` takes series with irregular times.
- Within groups of rows: `group_statistics.py` fits `encoders.py` to the groups that `groupings.py` and
  `hidden_categories.py` find.

All three ask `reproduction.py` whether a formula's values are the feature's.
"""
