"""View models: what each section of a report shows, chosen and ordered, so that templates only loop and print.

They hold plain text and parts of the result. The templates escape it, so none of it is markup.
"""
