"""Recipes: how to learn from training rows."""
