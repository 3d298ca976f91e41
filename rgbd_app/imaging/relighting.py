"""Lambertian relighting: equations 1 to 4 of the S²CDL paper.

Intensities are proportional to light. Normals are unit vectors (..., 3) in the viewer's axes:
x right, y up, z towards the camera.
"""

import numpy as np

# Shading is held above this share of its mean, since a deeper shadow is mostly noise.
SHADING_FLOOR = 0.3
_REFITS = 2
# A pixel that differs from the fit by this share has its weight halved.
_OUTLIER = 0.4


def direction(azimuth: float, elevation: float) -> np.ndarray:
    """The unit vector towards a light: degrees to the image's right, and degrees up."""
    az, el = np.radians([azimuth, elevation])
    return np.array([np.cos(el) * np.sin(az), np.sin(el), np.cos(el) * np.cos(az)], np.float32)


# Lee, Ho and Kriegman's (azimuth, elevation), as the paper prints them.
NINE_ANGLES = (
    (0, 0), (49, 17), (-68, 0), (73, -18), (77, 37), (-84, 47), (-84, -47), (82, -56), (-50, -84),
)  # fmt: skip
NINE_LIGHTS = np.array([direction(*angles) for angles in NINE_ANGLES])
FRONTAL = NINE_LIGHTS[0]


def lambert(normals: np.ndarray, lights: np.ndarray) -> np.ndarray:
    """Eq. 1 at unit albedo, max(n·s, 0): (...) for one light (3,), or (..., k) for (k, 3)."""
    cosines = normals.reshape(-1, 3) @ lights.T
    return np.maximum(cosines, 0).reshape(normals.shape[:-1] + lights.shape[:-1])


def shade(normals: np.ndarray, light_weights: np.ndarray) -> np.ndarray:
    """Eq. 2 at unit albedo: Σ αk max(n·sk, 0)."""
    return lambert(normals, NINE_LIGHTS) @ light_weights


def fit_light(intensity: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """The nine α of eq. 2 that best explain pixels (n,) of one albedo, with normals (n, 3).

    Unlike the paper's they are never negative, and pixels far from the fit, such as hair and
    highlights, are discounted.
    """
    from scipy.optimize import nnls

    if not intensity.any():
        return np.zeros(len(NINE_LIGHTS), np.float32)
    basis = lambert(normals, NINE_LIGHTS).astype(float)
    pixel_weights = np.ones(len(basis))
    for _ in range(1 + _REFITS):
        weights, _residual = nnls(basis * pixel_weights[:, None], intensity * pixel_weights)
        fitted = basis @ weights
        error = (intensity - fitted) / np.maximum(fitted, intensity.mean())
        pixel_weights = 1 / np.sqrt(1 + np.square(error / _OUTLIER))
    return weights.astype(np.float32)


def floored(shading: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The denominator of eq. 3: `shading`, held above a share of its mean over `region`."""
    mean = float(shading[region].mean()) if region.any() else 0.0
    return np.maximum(shading, max(SHADING_FLOOR * mean, 1e-6))
