"""Each part of the report, as blocks."""
