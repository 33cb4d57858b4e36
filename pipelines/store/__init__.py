"""Releases, cached results and locks: the only code that touches stored state."""
