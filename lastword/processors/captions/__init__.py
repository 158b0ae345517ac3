"""Provisional text for the people who have a meeting open, until its segments are stored."""
