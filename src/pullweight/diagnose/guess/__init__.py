"""`init`: a profile for an unknown export."""
