"""The grocery study: segments, search, next-basket recommendations and rules."""
