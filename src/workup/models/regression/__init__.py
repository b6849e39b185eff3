"""Regression for every kind of outcome: with a ridge, splines or a lasso."""
