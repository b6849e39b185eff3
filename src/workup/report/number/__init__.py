"""The words and figures of an outcome that is a number."""
