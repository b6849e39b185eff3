"""From a file or a frame to columns of numbers, categories and dates."""
