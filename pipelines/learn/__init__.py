"""Splits, model search, supervised models, intervals and clustering."""
