"""Checks that read the whole table. They set columns aside, read codes as gaps or join rows."""
