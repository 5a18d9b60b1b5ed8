"""`check`: what was read, and what is suspect."""
