"""From a result to figures, HTML, PDF and the other formats. Nothing here computes a statistic."""
