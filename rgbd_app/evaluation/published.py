"""The figures that the two papers print, in percent. None of them was measured here."""

from collections.abc import Mapping, Sequence

from rgbd_app.evaluation.evaluation import PublishedFigures
from rgbd_app.evaluation.splits import CROSS_MODAL, WITHIN_MODALITY

Table = Mapping[str, Sequence[float]]

# Das, Mandal and Biswas, "Simultaneous Semi-Coupled Dictionary Learning for Matching RGBD data".
# Their "LSML" is KISSME. Columns are in the order of HIDDEN or CROSS_MODAL; Texas has SIFT's two,
# then LBP's. Table 2 has the seven gallery conditions and their mean.
_TABLE_1 = {
    "CCA": (16.4, 16.48),
    "Cluster CCA": (25.39, 24.72),
    "GMA": (27.51, 31.31),
    "SCDL": (31.87, 29.67),
    "CDL": (32.27, 30.22),
    "S²CDL": (40.21, 39.01),
}
_TABLE_2_COLOR = {
    "Nearest neighbour": (65.4, 73.6, 47.3, 52.8, 43.4, 56.6, 65.9, 57.9),
    "LMNN": (68.1, 76.9, 52.2, 53.3, 47.3, 57.1, 67.6, 60.4),
    "KISSME": (91.8, 91.2, 75.8, 71.4, 59.9, 81.9, 90.7, 80.4),
    "SVM": (77.5, 81.9, 61.0, 58.8, 54.4, 67.6, 71.4, 67.5),
    "SVM+": (78.0, 82.4, 61.5, 59.3, 55.0, 68.1, 72.0, 68.1),
    "ITML+": (92.3, 94.0, 75.3, 72.5, 59.9, 80.2, 91.8, 80.9),
    "S²CDL": (93.4, 96.2, 76.9, 74.7, 60.4, 84.1, 92.9, 82.7),
}
_TABLE_2_DEPTH = {
    "Nearest neighbour": (53.9, 58.8, 46.7, 28.0, 34.6, 47.3, 56.6, 45.6),
    "LMNN": (54.4, 59.3, 48.4, 30.2, 35.2, 49.5, 59.9, 48.1),
    "KISSME": (69.8, 74.7, 61.0, 38.5, 40.1, 66.5, 73.6, 60.6),
    "SVM": (62.1, 63.7, 47.3, 37.4, 27.5, 56.6, 58.2, 50.4),
    "SVM+": (64.8, 64.3, 47.8, 38.5, 26.9, 57.7, 61.0, 51.6),
    "ITML+": (68.1, 75.8, 61.5, 42.3, 41.8, 64.3, 74.2, 61.2),
    "S²CDL": (70.9, 77.3, 65.9, 43.4, 42.3, 67.0, 75.3, 63.2),
}
_TABLE_3 = {
    "CCA": (15.89, 19.86),
    "Cluster CCA": (26.23, 23.23),
    "GMA": (41.69, 32.16),
    "SCDL": (39.21, 36.64),
    "CDL": (40.45, 34.36),
    "S²CDL": (47.13, 37.69),
}
_TABLE_4 = {
    "Nearest neighbour": (58.37, 55.53),
    "LMNN": (82.93, 59.6),
    "KISSME": (93.43, 68.56),
    "SVM": (65.96, 56.46),
    "SVM+": (65.99, 56.49),
    "ITML+": (94.1, 68.58),
    "S²CDL": (96.08, 71.6),
}
_TABLE_5 = {
    "CCA": (46.08, 37.48, 86.86, 82.51),
    "Cluster CCA": (52.27, 50.05, 87.25, 86.37),
    "GMA": (65.6, 62.41, 94.01, 95.46),
    "SCDL": (53.72, 60.78, 88.98, 91.59),
    "CDL": (59.9, 56.32, 92.56, 93.14),
    "S²CDL": (66.67, 64.73, 96.23, 97.1),
}
_TABLE_6 = {
    "Nearest neighbour": (90.61, 76.48, 83.21, 82.54),
    "LMNN": (92.98, 81.73, 87.91, 89.59),
    "KISSME": (94.21, 92.16, 95.06, 95.36),
    "SVM": (91.05, 78.59, 84.48, 84.03),
    "SVM+": (91.16, 78.72, 84.59, 84.17),
    "ITML+": (95.85, 89.24, 92.89, 93.59),
    "S²CDL": (96.5, 93.27, 98.1, 97.73),
}
_EURECOM_ABLATIONS = {"S²CDL, no metric": (78.0,), "S²CDL, separate start": (82.5,)}

# Guo, Jiang and Davis, "Discriminative Dictionary Learning with Pairwise Constraints".
_RANDOM_FACE_SETS = ("Extended Yale B", "AR")
_RANDOM_FACES = {
    "K-SVD": (90.5, 87.2),
    "D-KSVD": (94.1, 88.8),
    "SRC": (88.6, 74.5),
    "LLC": (82.3, 88.7),
    "LC-KSVD": (95.0, 93.7),
    "DDL-PC1": (94.5, 94.0),
    "DDL-PC2": (95.3, 96.0),
}


def for_paper_protocol(protocol: str, features: str) -> PublishedFigures:
    """The paper used SIFT, and on Texas LBP too."""
    if protocol == "eurecom":
        hidden = {name: (row[-1], _TABLE_2_DEPTH[name][-1]) for name, row in _TABLE_2_COLOR.items()}
        by_gallery = {
            name: {
                WITHIN_MODALITY[0].label: row[:-1],
                WITHIN_MODALITY[1].label: _TABLE_2_DEPTH[name][:-1],
            }
            for name, row in _TABLE_2_COLOR.items()
        }
        accuracy = _by_task({**hidden, **_EURECOM_ABLATIONS}, _TABLE_1)
        return PublishedFigures("Das et al., on EURECOM with SIFT", accuracy, by_gallery)
    if protocol == "vap":
        return PublishedFigures(
            "Das et al., on VAP RGB-D-T with SIFT", _by_task(_TABLE_4, _TABLE_3), {}
        )
    name, start = ("LBP", 2) if features == "lbp" else ("SIFT", 0)
    return PublishedFigures(
        f"Das et al., on Texas with {name}", _by_task(_TABLE_6, _TABLE_5, start), {}
    )


def for_random_faces(data_set: str, task: str) -> PublishedFigures:
    column = _RANDOM_FACE_SETS.index(data_set)
    accuracy = {method: {task: row[column]} for method, row in _RANDOM_FACES.items()}
    return PublishedFigures(f"Guo et al., on {data_set}", accuracy, {})


def _by_task(hidden: Table, cross_modal: Table, start: int = 0) -> dict[str, dict[str, float]]:
    merged: dict[str, dict[str, float]] = {}
    for table, pairings in (hidden, WITHIN_MODALITY), (cross_modal, CROSS_MODAL):
        for method, row in table.items():
            tasks = (pairing.label for pairing in pairings)
            merged.setdefault(method, {}).update(zip(tasks, row[start:], strict=False))
    return merged
