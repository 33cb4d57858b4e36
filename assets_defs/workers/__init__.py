"""Work on other machines: steps through Celery, and search folds through Dask. Imported only where palate.toml asks."""
