"""Values, protocols and errors that every layer shares. No input or output."""
