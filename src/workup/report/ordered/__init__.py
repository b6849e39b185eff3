"""The words and figures of an outcome of ordered classes."""
