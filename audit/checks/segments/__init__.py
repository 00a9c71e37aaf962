"""Groups that the model serves worse than the rest."""
