"""All compiled code. Nothing else imports Numba."""
