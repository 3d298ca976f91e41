"""Downloads SFace for run.sh and run.ps1. It is tried once for each environment.

The current model is not changed: `sface` is the default only for users who have chosen no model.
"""

import os

from make_venv import VENV


def fetch() -> None:
    from rgbd_app.cli import console
    from rgbd_app.errors import RgbdError
    from rgbd_app.face.features.embedding import RECOMMENDED
    from rgbd_app.face.features.embedding_install import install_embedding

    if RECOMMENDED.is_installed:
        return
    console.say(f"Downloading {RECOMMENDED.download}, for the model {RECOMMENDED.name}.")
    try:
        with console.progress_bars() as progress:
            install_embedding(RECOMMENDED, progress=progress)
    except RgbdError:
        console.say(
            f"It could not be fetched, and the app works without it. Later, {RECOMMENDED.remedy}."
        )
    else:
        console.say(
            f"Installed {RECOMMENDED.name}. It is used unless you have chosen another model."
        )


if __name__ == "__main__":
    stamp = VENV / "tried-sface"
    if not stamp.exists() and os.access(VENV, os.W_OK):
        stamp.touch()
        fetch()
