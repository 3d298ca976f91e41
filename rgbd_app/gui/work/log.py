"""The log file. It says what went wrong and where, and never holds a name or a user's path."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from rgbd_app.errors import RgbdError
from rgbd_app.paths import data_home

logger = logging.getLogger("rgbd_app.window")


def log_path() -> Path:
    return data_home() / "rgbd-app.log"


def start_log() -> logging.Handler:
    """Write this module's records to the log file, of which 2 MB at most are kept."""
    log_path().parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(log_path(), maxBytes=1_000_000, backupCount=1, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    return handler


def describe(error: BaseException) -> tuple[str, str]:
    """Return what to tell the user of a failure and, if it is unexpected, a traceback to log.

    The traceback leaves out the error's message, because that may quote a person's name.
    """
    if isinstance(error, RgbdError | OSError):
        return str(error), ""
    kind = type(error).__name__
    trace = "".join([f"{kind}\n", *traceback.format_tb(error.__traceback__)]).rstrip()
    advice = "Help > Show Log File has details."
    return f"Something unexpected went wrong ({kind}: {error}). {advice}", trace


def explain(error: BaseException) -> str:
    """Log a failure, and return what to tell the user."""
    message, trace = describe(error)
    if trace:
        logger.error("%s", trace)
    else:
        logger.info("%s shown to the user", type(error).__name__)
    return message
