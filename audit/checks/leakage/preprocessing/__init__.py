"""Steps that were fitted on all rows. Each leaves an identity that is exact there, and not on the training rows."""
