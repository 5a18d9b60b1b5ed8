"""Sizes past which input is refused at once. Each is far above real use."""

MAX_STATS = 200
MAX_COHORT_COLUMNS = 8
MAX_COHORTS = 1_000_000
MAX_DEGREE = 6
MAX_PROFILE_BYTES = 1 << 20
MAX_EXPRESSION_TOKENS = 400
MAX_EXPRESSION_DEPTH = 30
# The sums grow with cohorts x stats x stats, so the two limits above are not enough.
MAX_SUMS_BYTES = 2 << 30
MAX_MODEL_BYTES = 6 << 30
MAX_LEDGER_ROWS = 5_000_000
MAX_BEST_OF = 25
MAX_TOURNAMENT_TEAMS = 256
MAX_MEETINGS = 100
MAX_TABLE_MATCHES = 10_000
MAX_RUNS = 10_000_000
