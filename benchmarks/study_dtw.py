"""The accuracy figures of docs/dtw.md: `python -m benchmarks.study_dtw`."""

from collections import Counter
from typing import get_args

import kmedoids
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import lagwise as lw
from benchmarks.harness import returns
from lagwise.data.simulated.lagged_factors import LaggedFactors
from lagwise.detectors.grouping import GroupingMethod, distances
from lagwise.kernels.medoids import k_medoids

SEEDS = range(50)
NOISES = (0, 0.5, 1, 1.5, 2)


def mean_by_noise(score, factors=2, **options):
    """The mean of `score(model, found)` on the paper's model, at each level of noise."""

    def one(noise, seed):
        model = LaggedFactors(n_factors=factors, noise=noise, seed=seed)
        return score(model, lw.detect(model.returns(), "dtw-kmedoids", **options))

    return {noise: np.mean([one(noise, seed) for seed in SEEDS]) for noise in NOISES}


def rand_index(model, found):
    return adjusted_rand_score(model.labels, found.labels)


def right_count(model, found):
    return found.labels.nunique() == model.n_factors


def quarterly_windows():
    return [returns(400, 21, end) for end in pd.date_range("2010", "2020", freq="QE")]


def loss_ratios(k):
    """Our K-medoids loss over that of `kmedoids.fasterpam`."""
    for seed, frame in enumerate(quarterly_windows()):
        window, _ = lw.Window.from_frame(frame)
        apart = distances(window, "dtw", 5)
        ours = apart[k_medoids(apart, k)[0]].min(axis=0).sum()
        yield ours / kmedoids.fasterpam(apart, k, random_state=seed, n_cpu=1).loss


def main():
    rows = {
        g: mean_by_noise(rand_index, n_clusters=2, grouping=g) for g in get_args(GroupingMethod)
    }
    print("Adjusted Rand index, by noise", pd.DataFrame(rows).T.round(2), sep="\n")
    rows = {k: mean_by_noise(right_count, k, n_clusters="silhouette") for k in (2, 3, 5)}
    print("Share in which the silhouette picks the true K", pd.DataFrame(rows).T, sep="\n")
    picks = [lw.detect(f, n_clusters="silhouette").labels.nunique() for f in quarterly_windows()]
    print("Windows of stocks, by the K it picks:", Counter(picks))
    for k in (5, 10):
        ratios = list(loss_ratios(k))
        print(f"Loss ratio at K = {k}: mean {np.mean(ratios):.4f}, worst {max(ratios):.4f}")


if __name__ == "__main__":
    main()
