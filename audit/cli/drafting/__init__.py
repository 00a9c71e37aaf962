"""`audit init`: a commented spec that runs as it is."""
