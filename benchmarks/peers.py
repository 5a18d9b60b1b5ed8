"""The best DuckDB and Polars queries that we can write for the same work, on totals rows.

A peer gathers only the raw sums. It is not asked to centre them, to solve them, or to learn how players differ.
"""

from itertools import combinations_with_replacement


def sum_plan(variables, degree, missing=False):
    """Rounds of named products, and the products to sum. `x3` is a total, `m3` its mean, `t3_2` is games * mean^2."""
    count = range(len(variables))
    rounds = [{f"m{i}": (f"t{i}_1", "inverse") for i in count}]
    for power in range(2, 2 * degree + 1) if degree > 1 else ():
        rounds.append({f"t{i}_{power}": (f"t{i}_{power - 1}", f"m{i}") for i in count[:-1]})
    powers = [name for step in rounds[1:] for name in step if not name.endswith("_2")]
    sums = [("games",), *((f"t{i}_1",) for i in count), *((name,) for name in powers)]
    sums += [(f"t{i}_1", f"m{k}") for i, k in combinations_with_replacement(count, 2)]
    sums += [(f"t{i}_{p}", f"m{k}") for p in range(2, degree + 1) for i in count[:-1] for k in count if k != i]
    if missing:
        # Each pair needs its own weight and powers, over the rows that have both.
        rounds[0] |= {f"has{k}": (f"t{k}_1", None) for k in count[:-1]}
        rounds.append({f"t{i}_0": ("games", f"has{i}") for i in count[:-1]})
        if degree == 1:
            rounds[-1] |= {f"t{i}_2": (f"t{i}_1", f"m{i}") for i in count[:-1]}
        pairs = [(i, k) for i in count[:-1] for k in count[:-1] if i != k]
        sums += [(f"t{i}_{p}", f"has{k}") for i, k in pairs for p in range(2 * degree + 1) if p or i < k]
    return rounds, sums


def duckdb_fit(source, variables, degree, missing=False):
    rounds, sums = sum_plan(variables, degree, missing)
    totals = ", ".join(f"{name}::DOUBLE AS t{i}_1" for i, name in enumerate(variables))
    query = f"SELECT tank_id, battles::DOUBLE AS games, 1 / battles::DOUBLE AS inverse, {totals} FROM {source}"
    for step in rounds:
        made = (
            f"{a} * {b} AS {name}" if b else f"({a} IS NOT NULL)::DOUBLE AS {name}" for name, (a, b) in step.items()
        )
        query = f"SELECT *, {', '.join(made)} FROM ({query})"
    return f"SELECT tank_id, {', '.join(f'sum({chr(42).join(each)})' for each in sums)} FROM ({query}) GROUP BY tank_id"


def polars_fit(lazy, variables, degree, missing=False):
    import polars as pl

    rounds, sums = sum_plan(variables, degree, missing)
    games = pl.col("battles").cast(pl.Float64)
    totals = {f"t{i}_1": pl.col(name).cast(pl.Float64) for i, name in enumerate(variables)}
    lazy = lazy.select("tank_id", games=games, inverse=1 / games, **totals)
    for step in rounds:
        lazy = lazy.with_columns(
            **{
                n: pl.col(a) * pl.col(b) if b else pl.col(a).is_not_null().cast(pl.Float64)
                for n, (a, b) in step.items()
            }
        )
    products = [pl.col(each[0]) * pl.col(each[1]) if len(each) > 1 else pl.col(each[0]) for each in sums]
    return lazy.group_by("tank_id").agg(product.sum().alias(str(n)) for n, product in enumerate(products))


def coefficients(model):
    """WSS as a linear formula for each tank, which is the least work that a peer can be given."""
    import polars as pl

    centre, offset, scale, r = model.baseline.arrays["stats"].swapaxes(0, 1)
    slopes = 100 * scale * r / model.baseline.arrays["deviation"][:, None]
    return pl.DataFrame(
        {
            "tank_id": [key[0] for key in model.baseline.cohorts.keys],
            "base": -(slopes * (centre + offset)).sum(axis=1),
            **{f"slope_{stat}": slopes[:, i] for i, stat in enumerate(model.profile.stats)},
        }
    )


def duckdb_score(source, stats):
    points = " + ".join(f"{stat} * slope_{stat}" for stat in stats)
    return (
        f"SELECT account_id, sum(battles) AS games, sum(base * battles + {points}) / sum(battles) AS score "
        f"FROM {source} JOIN coefficients USING (tank_id) GROUP BY account_id"
    )


def polars_score(lazy, table, stats):
    import polars as pl

    points = sum((pl.col(stat) * pl.col(f"slope_{stat}") for stat in stats), pl.col("base") * pl.col("battles"))
    return (
        lazy.join(table.lazy(), on="tank_id")
        .group_by("account_id")
        .agg(games=pl.sum("battles"), score=points.sum())
        .with_columns(pl.col("score") / pl.col("games"))
    )
