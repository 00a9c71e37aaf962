"""The spec: its keys, and how it is loaded."""
