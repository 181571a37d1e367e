"""Matinee turns a table of ratings into a short list of films worth watching."""
