"""Ingredient lines, units and nutrition."""
