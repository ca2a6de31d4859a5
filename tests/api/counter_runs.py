"""Runs made from known laws, and MuMMI's steps in NumPy, for testing and timing counter models."""

import numpy as np
from scipy import optimize, stats


def simulated_run(application, frequency, ipc, misses, cores, noise=1.0):
    """A fixed job of 10^10 instructions a core, each last-level miss stalling it for 40 ns."""
    runtime = 10 / ipc / frequency + 400 * misses
    volts = 0.6 + 0.2 * frequency
    power = 20 + cores * volts**2 * (3 * frequency + 40 / runtime) + 8000 * cores * misses / runtime
    return {"application": application, "system": "simulated", "frequency": frequency, "nodes": 1, "num_mpi": cores,
            "counter_scope": "total", "runtime": runtime, "power_cpu": power * noise,
            "counters": {"PAPI_TOT_CYC": cores * runtime * frequency * 1e9, "PAPI_TOT_INS": cores * 1e10,
                         "PAPI_L3_TCM": cores * misses * 1e10}}


def simulated_sweep(prefix, applications, seed, frequencies=(1.0, 1.8, 2.6)):
    draw, runs = np.random.default_rng(seed), []
    for i in range(applications):
        traits = draw.uniform(0.7, 2.5), draw.uniform(0, 0.02), int(draw.integers(1, 9))
        runs += [simulated_run(f"{prefix}{i}", f, *traits, noise=draw.normal(1, 0.01)) for f in frequencies]
    return runs


def rate_runs(application, rates, **columns):
    """A run of 10^10 cycles for each row of rates, with counters e0, e1, ... and fields given as columns."""
    return [{"application": application, "system": "planted", "input": f"n={i + 1}",
             "counters": {"PAPI_TOT_CYC": 1e10} | {f"e{j}": rate * 1e10 for j, rate in enumerate(row)}}
            | {name: float(values[i]) for name, values in columns.items()} for i, row in enumerate(rates)]


def mummi_equation(rates, target):
    """Steps 2 to 4 at one frequency: the intercept, and a coefficient for each column."""
    varying = np.flatnonzero(np.ptp(rates, axis=0) > 0)
    ranks = stats.zscore(stats.rankdata(np.c_[rates[:, varying], target], axis=0))
    strength = np.round(abs(ranks[:, :-1].T @ ranks[:, -1]) / len(target), 12)
    kept = varying[strength >= np.median(strength)]
    _, singular, components = np.linalg.svd(stats.zscore(rates[:, kept]), full_matrices=False)
    chosen = []
    for component in components[:np.searchsorted(np.cumsum(singular**2) / np.sum(singular**2), 0.9) + 1]:
        chosen.append(next(kept[j] for j in np.argsort(-abs(component)) if kept[j] not in chosen))
    coefficients = np.zeros(rates.shape[1])
    coefficients[chosen] = optimize.nnls(rates[:, chosen] - rates[:, chosen].mean(0), target - target.mean())[0]
    return target.mean() - rates.mean(0) @ coefficients, coefficients


def mummi_held_out(rates, target, fold_of):
    predicted = np.zeros(len(target))
    for fold in np.unique(fold_of):
        held = fold_of == fold
        intercept, coefficients = mummi_equation(rates[~held], target[~held])
        predicted[held] = intercept + rates[held] @ coefficients
    return predicted


def mape(predicted, measured):
    return 100 * np.mean(abs(np.divide(predicted, measured) - 1))


def warned(reply, code):
    """The messages of a reply's warnings with this code, joined."""
    return " ".join(warning["message"] for warning in reply["warnings"] if warning["code"] == code)
