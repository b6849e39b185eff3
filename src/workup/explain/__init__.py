"""Why a model predicts what it does.

Every method takes a `PredictFunction` over raw rows, so it serves any model, and answers in the
user's own columns and units.
"""
