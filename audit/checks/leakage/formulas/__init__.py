"""Formulas that reproduce a feature from the table itself. Each kind is sought on a sample, and confirmed on every row.

`search.py` runs the three searches:

- along each entity's series of outcomes: `series.py`, `series_formulas.py`, `series_search.py` and `look_ahead.py`;
- within groups of rows: `groupings.py`, `hidden_categories.py`, `encoders.py` and `group_statistics.py`;
- among raw events: `event_windows.py`, `event_search.py` and `events.py`.
"""
