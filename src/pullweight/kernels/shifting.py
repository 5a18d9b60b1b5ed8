"""Moving the centre of moments, which is what lets them merge. `moments` describes the arrays."""

from pullweight.core.arrays import Floats, Ints
from pullweight.kernels.compiled import kernel


def shift(powers: Floats, products: Floats, by: Floats) -> None:
    """Rewrite one group's sums of u as sums of u + by."""
    variables, degree, pairwise = products.shape[0], products.shape[2], powers.shape[1] > 1
    for i in range(variables):
        for k in range(variables):
            with_k = k if pairwise else 0
            zeroth = powers[k, i if pairwise else 0, 1] + by[k] * powers[i, with_k, 0]
            for p in range(degree):
                products[i, k, p] += by[k] * powers[i, with_k, p + 1]
            for lowest in range(degree):
                for p in range(degree - 1, lowest - 1, -1):
                    products[i, k, p] += by[i] * (products[i, k, p - 1] if p else zeroth)
    for i in range(variables):
        for k in range(powers.shape[1]):
            for lowest in range(2 * degree):
                for p in range(2 * degree, lowest, -1):
                    powers[i, k, p] += by[i] * powers[i, k, p - 1]


@kernel
def add_moments(
    sources: Ints, targets: Ints, some: tuple[Floats, ...], pooled: tuple[Floats, ...], scratch: tuple[Floats, ...]
) -> None:
    """Add each source group of `some` to its target in `pooled`, after shifting both to their joint mean.

    `scratch` has room for two shifts, and for one group's powers and products.
    """
    rows, centre, low, high, powers, products = some
    all_rows, all_centre, all_low, all_high, all_powers, all_products = pooled
    variables, degree = products.shape[1], products.shape[3]
    pairwise, all_pairwise = powers.shape[2] > 1, all_powers.shape[2] > 1
    by, all_by, shifted_powers, shifted_products = scratch
    for pair in range(len(sources)):
        source, target = sources[pair], targets[pair]
        for i in range(variables):
            own, all_own = powers[source, i, i if pairwise else 0], all_powers[target, i, i if all_pairwise else 0]
            joint = all_centre[target, i]
            if all_own[0] == 0:
                joint = centre[source, i]
            elif own[0] > 0:
                joint += (all_own[1] + own[1] + own[0] * (centre[source, i] - joint)) / (all_own[0] + own[0])
            by[i], all_by[i] = centre[source, i] - joint, all_centre[target, i] - joint
            all_centre[target, i] = joint
            all_low[target, i] = min(all_low[target, i], low[source, i])
            all_high[target, i] = max(all_high[target, i], high[source, i])
        _copy(powers[source], shifted_powers)
        _copy(products[source], shifted_products)
        if all_rows[target] > 0:
            shift(shifted_powers, shifted_products, by)
            shift(all_powers[target], all_products[target], all_by)
        all_rows[target] += rows[source]
        for i in range(variables):
            for k in range(all_powers.shape[2]):
                for p in range(2 * degree + 1):
                    all_powers[target, i, k, p] += shifted_powers[i, k if pairwise else 0, p]
            for k in range(variables):
                for p in range(degree):
                    all_products[target, i, k, p] += shifted_products[i, k, p]


def _copy(source: Floats, target: Floats) -> None:
    for index in range(source.size):
        target.flat[index] = source.flat[index]
