"""`audit.evaluate`: from arrays to a spec."""
