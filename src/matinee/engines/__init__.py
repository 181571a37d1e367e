"""Engines run a step of training over blocks of rows. Models never know which engine."""
