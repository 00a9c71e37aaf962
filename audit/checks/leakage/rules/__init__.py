"""The rules on leakage that is declared, proven or suspected, and on the split."""
