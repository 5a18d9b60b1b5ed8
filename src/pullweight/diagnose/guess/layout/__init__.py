"""`[rows]`, `[long]`, `[wide]` and `[joins]`: how the input is laid out.

`tables` sorts the files, sheets and JSON `lists` into tables, and `choosing` picks the one with the players' rows.
`pivots` turns a long one, and `slots` unfolds a wide one. `attaching` adds the columns of the others, by the keys that
`links` finds.
"""
