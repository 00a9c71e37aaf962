"""The result and its JSON form. Stored results must keep opening, so a new field needs a default."""
