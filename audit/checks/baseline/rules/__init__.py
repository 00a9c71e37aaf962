"""The rules that compare the model with something simpler."""
