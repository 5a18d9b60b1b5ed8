"""Data that needs no profile, and `read`, which recognises it."""
