"""Which restaurants to inspect next."""
