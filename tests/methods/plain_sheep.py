"""The League of Legends Sheep score, a row at a time. Only the fitted distributions and the drift come from a model."""

from collections import Counter, defaultdict

from scipy import stats

ROLES = ("top", "jungle", "mid", "bot", "support")
METRICS = {
    "gold_diff": ("32321", lambda row: row["gold_diff"]),
    "xp_diff": ("32211", lambda row: row["xp_diff"]),
    "cs_diff": ("21220", lambda row: row["cs_diff"]),
    "kill_participation": ("23223", lambda row: (row["kills"] + row["assists"]) / max(1, row["team_kills"])),
    "damage_per_minute": ("22331", lambda row: row["damage"] / row["minutes"]),
    "damage_share": ("11221", lambda row: row["damage_share"]),
    "damage_per_gold": ("21221", lambda row: row["damage"] / row["gold"]),
    "cs_per_minute": ("22230", lambda row: row["cs"] / row["minutes"]),
    "gold_per_minute": ("12221", lambda row: row["gold"] / row["minutes"]),
    "vision_per_minute": ("13113", lambda row: row["vision"] / row["minutes"]),
    "cc_per_minute": ("12113", lambda row: row["crowd_control"] and row["crowd_control"] / row["minutes"]),
}
FAMILIES = (stats.norm, stats.gamma, stats.lognorm, stats.beta, stats.burr)


def kda(row):
    return (row["kills"] + row["assists"]) / max(1, row["deaths"])


class PlainSheep:
    def __init__(self, rows, model):
        self.model, self.seen = model, Counter()
        self.games, self.cohorts, self.graders = defaultdict(list), defaultdict(list), {}
        for row in rows:
            self.games[row["game_id"]].append(row)
        for row in rows:
            for length in (1, 2, 3):
                self.cohorts[self.key(row)[:length]].append(row)

    def other(self, row, role, same_side):
        game = self.games[row["game_id"]]
        return next(each for each in game if each["role"] == role and (each["side"] == row["side"]) == same_side)

    def key(self, row):
        split = ""
        if row["role"] in ("bot", "support"):
            partner = self.other(row, "support" if row["role"] == "bot" else "bot", same_side=True)
            if "Senna" in (row["champion"], partner["champion"]):
                split = "farming" if row["cs"] > partner["cs"] else "not farming"
        return row["role"], row["champion"], split

    def grader(self, key, stat):
        """A function from a row to its grade, and whether the fit was poor; None if the stat does not count."""
        value, rows = METRICS[stat][1], self.cohorts[key]
        sample = [row for row in rows if value(row) is not None]
        if len(sample) < 10 or len({row["win"] for row in rows}) == 1:
            return self.grader(key[:-1], stat) if len(key) > 1 else None
        commonest, repeats = Counter(map(value, sample)).most_common(1)[0]
        if repeats == len(sample) or (stat == "cc_per_minute" and commonest == 0 and repeats > len(sample) / 2):
            self.seen["left out"] += 1
            return None
        arrays, periods = self.model.baseline.arrays, self.model.baseline.labels["periods"]
        scale = arrays["scale_of"][list(METRICS).index(stat), self.model.baseline.cohorts.keys.index(key)]
        is_count = repeats > len(sample) / 10

        def level(row):
            drift = arrays["drift_steps"][scale, periods.index(row["patch"])] * arrays["drift_unit"][scale]
            return value(row) - (0 if is_count else drift)

        levels, poor = [level(row) for row in sample], arrays["grading"][scale] == 7
        if is_count or len(sample) < 30 or poor:
            self.seen["count" if is_count else "poor" if poor else "small"] += 1
            return lambda row: stats.percentileofscore(levels, level(row), "mean") / 10, poor
        self.seen["fitted"] += 1
        family, parameters = FAMILIES[arrays["grading"][scale]], arrays["parameters"][scale]
        arguments = (*parameters[: family.numargs], *parameters[2:])
        distance = stats.kstest(levels, family.cdf, arguments, method="asymp").statistic
        assert distance <= max(0.05, 0.9 / len(sample) ** 0.5)
        return lambda row: 10 * family.cdf(level(row), *arguments), False

    def score(self, row):
        key, ours, theirs = self.key(row), kda(row), kda(self.other(row, row["role"], same_side=False))
        ratio = ours / theirs if theirs else 4 if ours else 1
        divisor = 1 + 0.1 * row["win"] + 0.1 * (len(self.cohorts[key]) < 30) + 0.1 * min(4, ratio)
        divisor += 0.05 * min(4, row["solo_kills"] or 0) + (0.1 if row["pentakills"] else 0)
        points = weights = 0
        for stat, (by_role, value) in METRICS.items():
            if (key, stat) not in self.graders:
                self.graders[key, stat] = self.grader(key, stat)
            if self.graders[key, stat] and value(row) is not None:
                grade, poor = self.graders[key, stat]
                weight = int(by_role[ROLES.index(row["role"])])
                points += weight * (10 - (10 - grade(row)) / min(1.8, divisor + 0.05 * poor))
                weights += weight
        return points / weights
