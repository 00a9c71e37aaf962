"""The files that a run writes: their names, and writing them whole or not at all."""
