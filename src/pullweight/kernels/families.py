"""The distributions that can be fitted. Model files hold their numbers."""

FAMILIES = ("normal", "gamma", "lognormal", "beta", "burr")
NORMAL, GAMMA, LOGNORMAL, BETA, BURR = range(len(FAMILIES))
