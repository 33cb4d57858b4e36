"""Contracts, sources, readers and column mapping."""
