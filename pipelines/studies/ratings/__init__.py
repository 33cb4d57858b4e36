"""Recipe ratings: what a new recipe will be rated, and how little that can be known."""
