"""Figures. Each function draws frames and computes nothing."""
