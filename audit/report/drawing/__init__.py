"""How a chart is drawn, through matplotlib. Nothing here knows of a result."""
