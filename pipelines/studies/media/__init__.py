"""The media study: games, films and shows, recommended from summaries, scores and review text."""
