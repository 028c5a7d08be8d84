"""Work beyond one process or one memory: the pool, Dask, and the sort on disk."""
