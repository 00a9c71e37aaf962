"""From sources to one typed table, with an account of every row."""
