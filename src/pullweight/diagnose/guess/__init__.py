"""`init`: a profile for an unknown export.

`guessing.guess` runs four steps, and each writes what it finds into a `Draft`:

1. `layout/` finds the table with the players' rows, reshapes it if it is long or wide, and joins the others.
2. `columns/` says what a row is: whose, of which game, with which result, and compared with whom.
3. `stats/` chooses the stats, their directions, and the figures to show.
4. `trial` reads the whole input with the profile, so that `score` will not refuse it.

All of them question a `Sheet`, a sample of the rows. A name makes a column a candidate, and its values decide. The
names are in `vocabulary`, and those of stats in `deeds`, so a new sport or language is mostly new words there.
"""
