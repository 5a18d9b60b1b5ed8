"""Input that is not one table with a row for each player: related tables, wide files, and names that are data."""
