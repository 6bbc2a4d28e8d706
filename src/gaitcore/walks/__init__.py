"""A walk, its quality and its stored form."""
