"""The rules on the rows, and on the upkeep of a scheduled audit."""
