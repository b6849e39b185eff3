"""Forests and boosting of any numbers. Each kind of outcome says which, and what they mean."""
