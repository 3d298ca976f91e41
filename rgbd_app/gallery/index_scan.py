"""The inner loop of a search in a large gallery. It is apart because numba is slow to import."""

import numba
import numpy as np

_QUERY_STEPS = 2047  # so that 8,000 products fit in 32 bits


def products(rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    """Nearly `rows @ query` for int8 rows, which numpy would first copy as floats."""
    step = max(float(abs(query).max()), 1e-12) / _QUERY_STEPS
    whole = np.rint(query / step).astype(np.int16).reshape(rows.shape[1])  # no bounds are checked
    return np.multiply(_whole_products(rows, whole), step, dtype=np.float32)


@numba.njit(cache=True, nogil=True)
def _whole_products(rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    scores = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        total = np.int32(0)
        for column in range(len(query)):
            total = np.int32(total + np.int32(rows[row, column]) * np.int32(query[column]))
        scores[row] = total
    return scores
