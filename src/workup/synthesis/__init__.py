"""Synthetic rows and columns, made from training rows alone, and how to judge them."""
