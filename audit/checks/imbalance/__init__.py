"""The balance of the classes, or the shape of a numeric target."""
