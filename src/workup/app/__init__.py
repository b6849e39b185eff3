"""The whole analysis in a browser. It gathers options and shows results; `api` does the work."""
