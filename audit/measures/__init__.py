"""From tallies to estimates: everything in a result but its findings."""
