"""The published regression: every part is a view of one `Equation`."""
