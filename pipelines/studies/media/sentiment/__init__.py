"""The part of the media study that reads reviews: sentiment, scores from text, and the mismatch queue."""
