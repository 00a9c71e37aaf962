"""Where the partitions of a table are worked on: in this process, or on a Dask cluster."""
