"""Whether the predictions can be taken at face value."""
