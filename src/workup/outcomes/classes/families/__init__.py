"""How each family of the catalogue learns, with defaults that follow the size of the table."""
