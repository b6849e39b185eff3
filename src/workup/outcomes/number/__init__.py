"""An outcome that is a number, such as eGFR or a length of stay."""
