"""A fitted model with the ids and titles around it. Every interface asks its questions here."""

from matinee.recommender.recommender import Recommender, load

__all__ = ["Recommender", "load"]
