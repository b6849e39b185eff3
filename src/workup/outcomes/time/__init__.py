"""The time to an event, with or without competing events."""
