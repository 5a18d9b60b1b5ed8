"""`keep` and `[columns]`: what a row is. `describing.describe_rows` takes the modules in order."""
