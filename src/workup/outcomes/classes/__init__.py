"""Two or more classes: how they are read, learned, measured, calibrated, damaged and explained."""
