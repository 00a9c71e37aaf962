"""From any source to Arrow rows, with one schema that says how their cells are read."""
