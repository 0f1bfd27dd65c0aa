"""Groups by tslearn's k-Shape."""

import warnings

import numpy as np

from lagwise.core.arrays import Floats, Ints
from lagwise.core.threads import single_threaded

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "h5py not installed")  # only needed to save models
    from tslearn.clustering import KShape

warnings.filterwarnings("ignore", "All initializations of KShape")  # handled below


def kshape_labels(series: Floats, k: int) -> Ints:
    """A group for each row: `k` groups, or the most for which none comes out empty.

    Rows of zeros join group 0. They have no shape, so a group started from one would stay empty.
    """
    labels, moving = np.zeros(len(series), np.int64), series.any(axis=1)
    with single_threaded():  # again, now that tslearn's libraries are loaded
        for count in range(min(k, int(moving.sum())), 1, -1):
            model = KShape(count, random_state=0).fit(series[moving, :, None])
            if model.labels_ is not None:
                labels[moving] = model.labels_
                break
    return labels
