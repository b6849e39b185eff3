"""Learners: how to learn from training rows."""
