"""The model's metrics: which suit the decision, and those that the owner claims or requires."""
