"""Forecasts: the series' calendar, their naive rules, and the model beside those at each horizon."""
