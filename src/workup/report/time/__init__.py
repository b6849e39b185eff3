"""The words and figures of a time to an event."""
