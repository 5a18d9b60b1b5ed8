"""Odds for brackets and league tables, by simulation."""
