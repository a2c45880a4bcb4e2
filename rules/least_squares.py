"""Linear least squares that does not depend on the units of the inputs."""

import numpy as np

ROUNDING = 1e-13  # a singular value this far below the largest is zero on paper


def least_squares(X: np.ndarray, D: np.ndarray) -> np.ndarray:
    """X⁺·D: the weights of least squared error, and the shortest if there are several.

    Beside a very large column a small one looks like rounding error, so the columns are first brought to one length.
    """
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    w, _, rank, _ = np.linalg.lstsq(X / lengths, D, ROUNDING)
    w = w / lengths[:, None]
    if rank == X.shape[1] or np.ptp(lengths) == 0:
        return w
    shortest = np.linalg.lstsq(X, D, ROUNDING)[0]
    fits_alike = np.linalg.norm(X @ (shortest - w)) <= 1e-8 * np.linalg.norm(D)
    return shortest if fits_alike else w
