"""The model against trivial rules, simple models and challengers."""
