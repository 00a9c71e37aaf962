"""From the typed table to tallies that add up. Nothing after this package sees a row."""
