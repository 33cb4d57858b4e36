"""Interactions, scorers, ranking, rules and ranking metrics."""
