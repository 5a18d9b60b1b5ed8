"""How the input is laid out: its tables, which has the players, and how the others attach to it."""
