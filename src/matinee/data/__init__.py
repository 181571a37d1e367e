"""Ratings and catalogues, and the readers that make them from the files people have."""
