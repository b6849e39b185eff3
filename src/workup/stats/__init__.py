"""Statistics that hold for every kind of outcome."""
