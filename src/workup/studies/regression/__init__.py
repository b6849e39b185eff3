"""The regression that can be published, and what is read from it."""
