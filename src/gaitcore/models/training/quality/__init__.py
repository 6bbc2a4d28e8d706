"""Training of the small networks behind a walk's view, rhythm and quality."""
