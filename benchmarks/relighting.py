"""How much relighting brings Extended Yale B's photographs towards the frontally lit one.

python benchmarks/relighting.py YALE_B_FOLDER [--people N]

Normals come from photometric stereo on each person's own photographs, which flatters the result:
a depth sensor's are coarser.
"""

import argparse
import re
from pathlib import Path

import cv2
import numpy as np

from rgbd_app.imaging import relighting

BANDS = ((0, 12), (12, 25), (25, 50), (50, 77))  # degrees between the light and the camera
METHODS = ("not relit", "as printed", "rgbd-app")
STEREO_DEGREES = 50  # beyond this, cast shadows spoil the normals


def read_person(folder):
    """Photographs (n, pixels), and the direction of the light in each (n, 3)."""
    images, lights = [], []
    for file in sorted(folder.iterdir()):
        if angles := re.search(r"A([+-]\d+)E([+-]\d+)\.(png|pgm)$", file.name):
            images.append(cv2.imread(str(file), cv2.IMREAD_GRAYSCALE).ravel() / 255)
            # Yale's positive azimuths are on the image's left.
            lights.append(relighting.direction(-int(angles[1]), int(angles[2])))
    return np.array(images), np.array(lights)


def versions(image, normals):
    """The image by each of `METHODS`."""
    frontal = relighting.lambert(normals, relighting.FRONTAL)
    basis = relighting.lambert(normals, relighting.NINE_LIGHTS)
    printed = basis @ np.linalg.lstsq(basis, image)[0]
    shading = relighting.shade(normals, relighting.fit_light(image, normals))
    guarded = relighting.floored(shading, np.ones(len(image), bool))
    return image, image / np.where(printed, printed, 1) * frontal, image / guarded * frontal


def correlations(root, people=None):
    """Mean correlation with the frontal photograph (bands, methods), and images in each band."""
    found = [[] for _ in BANDS]
    for folder in sorted(root.glob("yaleB*"))[:people]:
        images, lights = read_person(folder)
        degrees = np.degrees(np.arccos(lights[:, 2].clip(-1, 1)))
        target = degrees.argmin()
        for index in np.flatnonzero((degrees > 0) & (degrees <= BANDS[-1][1])):
            # Neither the photograph being relit nor the one it is compared with shapes the normals.
            others = degrees <= STEREO_DEGREES
            others[[index, target]] = False
            scaled = (np.linalg.pinv(lights[others]) @ images[others]).T
            normals = scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1e-9)
            band = np.searchsorted([high for _, high in BANDS], degrees[index] - 1e-3)
            found[band].append(np.corrcoef(images[target], versions(images[index], normals))[0, 1:])
    return np.array([np.mean(band, axis=0) for band in found]), [len(band) for band in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", type=int)
    args = parser.parse_args()
    table, counts = correlations(args.folder, args.people)
    print("| Light angle |", " | ".join(f"{low}–{high}°" for low, high in BANDS), "|")
    print("|---" * (len(BANDS) + 1) + "|")
    print("| images |", " | ".join(map(str, counts)), "|")
    for method, row in zip(METHODS, table.T, strict=True):
        print(f"| {method} |", " | ".join(f"{value:.2f}" for value in row), "|")


if __name__ == "__main__":
    main()
