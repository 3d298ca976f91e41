"""Downloads SFace for run.sh and run.ps1. It is tried once for each environment.

The choice of model is left alone: `sface` is the default only for those who have made none.
"""

import os

from make_venv import VENV


def fetch() -> None:
    from rgbd_app.cli import console
    from rgbd_app.errors import RgbdError
    from rgbd_app.face.features.embedding import SFACE
    from rgbd_app.face.features.embedding_install import install_embedding

    if SFACE.is_installed:
        return
    console.say(f"Downloading {SFACE.download}, for the model sface.")
    try:
        with console.progress_bars() as progress:
            install_embedding(SFACE, progress=progress)
    except RgbdError:
        console.say(
            f"It could not be fetched, and the app works without it. Later, {SFACE.remedy}."
        )
    else:
        console.say("Installed sface. It is used unless you have chosen another model.")


if __name__ == "__main__":
    stamp = VENV / "tried-sface"
    if not stamp.exists() and os.access(VENV, os.W_OK):
        stamp.touch()
        fetch()
