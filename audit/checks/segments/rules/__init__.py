"""The rules on groups."""
