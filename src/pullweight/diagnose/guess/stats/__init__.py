"""`[stats]` and the sections that follow it.

`choosing` drops what `screening` objects to, blanks the false zeros that `recording` finds, drops what `redundancy`
finds twice, and asks `directions` which way the rest point. `writing` puts them in the draft, and `showing` adds
`[show]`.
"""
