"""The rules on calibration, over all rows and in each grade."""
