"""Where the program's own files and the user's data live."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent


def expanded(path: str | Path) -> Path:
    """A path that the user gave, in which a leading ~ stands for their home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises for an unknown user


def data_home() -> Path:
    """The folder for galleries, models, settings and logs. It may not exist yet."""
    return expanded(os.getenv("RGBD_APP_HOME") or platformdirs.user_data_dir("rgbd-app", False))


def feature_cache() -> Path:
    """The cached features of evaluated data sets. Deleting any person empties this folder."""
    return data_home() / "cache" / "features"


def trial_galleries() -> Path:
    """The temporary galleries that the window makes from a data set while that is open."""
    return data_home() / "cache" / "trials"


def kept_runs() -> Path:
    """The kept evaluations: .npz files whose `people` array lists everyone that they name."""
    return data_home() / "evaluations"


def resource(name: str) -> Path:
    """A shipped file. resources/ is inside the package in a wheel, and beside it in a checkout."""
    packed = _PACKAGE / "resources"
    return (packed if packed.is_dir() else _PACKAGE.parent / "resources") / name
