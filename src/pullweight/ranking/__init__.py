"""Scored rows into the tables that users see: rows, series, players and explanations."""
