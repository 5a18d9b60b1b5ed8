"""The batched fits, against scipy.stats."""

import pickle

import numpy as np
import pytest
from scipy import stats

from pullweight.kernels.distributions import fit_families
from pullweight.kernels.families import FAMILIES
from pullweight.stats.distribution_fits import fit_samples
from pullweight.stats.distributions import cdf

SCIPY = dict(zip(FAMILIES, (stats.norm, stats.gamma, stats.lognorm, stats.beta, stats.burr), strict=True))
SHAPES = {"normal": (), "gamma": (4.0,), "lognormal": (0.4,), "beta": (2.5, 4.0), "burr": (6.0, 0.7)}


def frozen(family, parameters):
    reference = SCIPY[FAMILIES[family]]
    return reference(*parameters[: reference.numargs], *parameters[2:])


def draw(name, size, seed=0):
    return SCIPY[name].rvs(*SHAPES[name], 300, 120, size=size, random_state=seed)


def every_fit(sample):
    standard = np.sort((sample - sample.mean()) / sample.std())
    parameters, errors = np.empty((1, 5, 4)), np.empty((1, 5))
    fit_families(standard, np.array([0, len(sample)]), parameters, errors)
    return standard, parameters[0], errors[0]


@pytest.fixture(scope="module")
def samples():
    return [draw(name, size, size) for name in FAMILIES for size in (30, 75, 400, 5000)]


@pytest.mark.parametrize("name", FAMILIES)
def test_cdf_matches_scipy_inside_and_outside_the_support(name):
    family = FAMILIES.index(name)
    parameters = np.array([*SHAPES[name], 0, 0][:2] + [300.0, 120.0])  # noqa: RUF005
    x = np.concatenate([np.linspace(-100, 1500, 50), [-1e308, 1e308]])
    ours = cdf(np.array([family]), parameters[None], np.zeros(len(x), int), x)
    assert ours == pytest.approx([*frozen(family, parameters).cdf(x[:-2]), 0, 1], abs=1e-12)


@pytest.mark.parametrize("copies", [1, 40], ids=["few", "many"])
def test_beta_matches_scipy_for_shapes_of_every_size(copies):
    random = np.random.default_rng(0)
    a, b = 10 ** random.uniform(-1.5, 5, (2, 100 * copies))
    x = np.where(random.random(len(a)) < 0.8, random.beta(a, b), random.random(len(a)))
    parameters = np.column_stack([a, b, np.zeros_like(a), np.ones_like(a)])
    ours = cdf(np.full(len(a), FAMILIES.index("beta")), parameters, np.arange(len(a)), x)
    assert ours == pytest.approx(stats.beta.cdf(x, a, b), abs=1e-9)


@pytest.mark.parametrize("size", [200, 4000])
@pytest.mark.parametrize("name", FAMILIES)
def test_each_family_is_as_likely_as_scipys_fit_from_the_true_shape(name, size):
    family = FAMILIES.index(name)
    sample = draw(name, size)
    standard, parameters, _ = every_fit(sample)
    start = {"loc": (300 - sample.mean()) / sample.std(), "scale": 120 / sample.std()}
    with np.errstate(invalid="ignore"):
        theirs = SCIPY[name](*SCIPY[name].fit(standard, *SHAPES[name], **start))
    assert frozen(family, parameters[family]).logpdf(standard).mean() > theirs.logpdf(standard).mean() - 1e-4


def test_the_fit_nearest_to_the_histogram_is_kept(samples):
    for sample, kept in zip(samples, fit_samples(samples).families, strict=True):
        standard, parameters, errors = every_fit(sample)
        heights, edges = np.histogram(standard, 100, density=True)
        centres = (edges[1:] + edges[:-1]) / 2
        plain = [np.sum((frozen(*fit).pdf(centres) - heights) ** 2) for fit in enumerate(parameters)]
        assert errors == pytest.approx(plain, rel=1e-6)
        assert plain[kept] == pytest.approx(min(plain), rel=1e-6)


def test_the_distance_is_the_kolmogorov_smirnov_statistic(samples):
    samples = [*samples, draw("gamma", 900).round(-1)]
    for sample, family, parameters, distance in zip(samples, *fit_samples(samples), strict=True):
        plain = stats.kstest(sample, frozen(family, parameters).cdf, method="asymp").statistic
        assert distance == pytest.approx(plain, abs=1e-6)


@pytest.mark.parametrize(("factor", "offset"), [(1e-6, 0), (60, 0), (1e200, 0), (1, 1e4)])
def test_fits_do_not_depend_on_units(samples, factor, offset):
    fits, converted = fit_samples(samples), fit_samples([sample * factor + offset for sample in samples])
    assert converted.families.tolist() == fits.families.tolist()
    assert converted.distances == pytest.approx(fits.distances, abs=1e-6)
    assert converted.parameters[:, 3] == pytest.approx(fits.parameters[:, 3] * factor, rel=1e-4)


def test_a_fit_is_the_same_in_any_order_batch_and_process(samples):
    together = fit_samples(samples)
    remote = pickle.loads(pickle.dumps(fit_samples))
    for i, sample in enumerate(samples):
        alone = remote([sample[::-1]])
        assert [part[0].tolist() for part in alone] == [part[i].tolist() for part in together]


def test_awkward_samples_still_get_a_finite_fit():
    random = np.random.default_rng(1)
    awkward = [
        np.array([0.0, 1.0]),
        np.append(np.zeros(500), 1),
        np.append(random.normal(size=300), 1e12),
        np.concatenate([random.normal(size=200), random.normal(40, size=200)]),
        random.standard_cauchy(2000),
        -(random.exponential(size=100) ** 3),
        random.uniform(size=300_000),
    ]
    fits = fit_samples(awkward)
    assert np.isfinite(fits.parameters).all()
    assert ((fits.distances > 0) & (fits.distances <= 1)).all()
    assert fits.distances[-1] < 0.005
