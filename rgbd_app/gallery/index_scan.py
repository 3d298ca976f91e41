"""The inner loop of a search in a large gallery. It is apart because numba is slow to import."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, fastmath=True)
def products(rows: np.ndarray, query: np.ndarray) -> np.ndarray:
    """`rows @ query` for int16 rows, which numpy would first copy as floats."""
    scores = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        total = np.float32(0)
        for column in range(len(query)):
            total += np.float32(rows[row, column]) * query[column]
        scores[row] = total
    return scores
