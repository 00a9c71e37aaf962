"""What differs between binary, multiclass and regression audits: sums, trivial rules and the operating point."""
