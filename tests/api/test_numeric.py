"""Spearman, PCA, NNLS and least squares against SciPy, on seeded problems with ties and dependent columns."""

import json
import subprocess

import numpy as np
import pytest
from scipy import linalg, optimize, stats

from support import BUILD, environment


def random_problem(seed):
    draw = np.random.default_rng(seed)
    rows, columns = int(draw.choice([4, 9, 30, 300])), int(draw.integers(2, 13))
    a, b = draw.normal(size=(rows, columns)), draw.normal(size=rows)
    if seed % 3 == 0:
        a, b = np.round(2 * a), np.round(2 * b)
        a[:2], b[:2] = [[-9], [9]], [9, -9]
    if seed % 4 == 1:
        a[:, -1] = a[:, 0]
    if seed % 4 == 2 and columns > 2:
        a[:, -1] = a[:, 0] - 2 * a[:, 1]
    return a * 2.0 ** draw.integers(-20, 20, size=columns), b


@pytest.fixture(scope="module")
def solved():
    problems = [random_problem(seed) for seed in range(120)]
    text = json.dumps([{"columns": a.T.tolist(), "b": b.tolist()} for a, b in problems])
    output = subprocess.check_output([BUILD / "tests/probe/numeric"], input=text, text=True, env=environment())
    return [(a, b, result) for (a, b), result in zip(problems, json.loads(output), strict=True)]


def test_spearman_and_quantiles(solved):
    for a, b, result in solved:
        assert result["spearman"] == pytest.approx([stats.spearmanr(column, b)[0] for column in a.T], abs=1e-12)
        assert result["quantile"] == pytest.approx(np.quantile(b, 0.37), abs=1e-12)


def test_least_squares(solved):
    for a, b, result in solved:
        unit = a / linalg.norm(a, axis=0)
        solution, _, rank, _ = linalg.lstsq(unit, b, cond=1e-10)
        assert result["rank"] == rank
        assert a @ result["least_squares"] == pytest.approx(unit @ solution, abs=1e-9)


def test_nnls(solved):
    for a, b, result in solved:
        norms = linalg.norm(a, axis=0)
        unit, ours = a / norms, result["nnls"] * norms
        gradient = unit.T @ (b - unit @ ours)
        assert ours.min() >= 0 and gradient.max() < 1e-8 and abs(gradient @ ours) < 1e-8, "not the optimum"
        theirs = optimize.nnls(unit, b)[0]
        if np.linalg.matrix_rank(unit) == len(ours):
            assert ours == pytest.approx(theirs, abs=1e-8)
        elif theirs.max() < 1e6:  # SciPy's answer can blow up along dependent columns
            assert unit @ ours == pytest.approx(unit @ theirs, abs=1e-7)


def test_principal_components(solved):
    for a, _, result in solved:
        _, singular, components = linalg.svd(stats.zscore(a), full_matrices=False)
        shares = singular**2 / np.sum(singular**2)
        assert result["shares"] == pytest.approx(np.pad(shares, (0, a.shape[1] - len(shares))), abs=1e-12)
        loadings = np.reshape(result["loadings"], (a.shape[1], -1))
        for ours, theirs, share in zip(loadings, components, shares):
            if share > 1e-6 and np.sum(abs(shares - share) < 1e-6) == 1:
                assert abs(ours @ theirs) == pytest.approx(1, abs=1e-8)
