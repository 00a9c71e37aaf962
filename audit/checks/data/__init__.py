"""The data: its rows, and the upkeep of an audit that runs again and again."""
