"""Values, protocols and errors that every layer shares. No input or output."""

GC_THRESHOLD = 100_000
"""For workup's own processes. At Python's default, collecting takes a tenth of all importing."""
