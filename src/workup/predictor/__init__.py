"""The saved model: scoring new patients, and the file that holds it."""
