"""Reading a score from the text of a review."""
