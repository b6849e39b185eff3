"""The words and figures of an outcome of classes."""
