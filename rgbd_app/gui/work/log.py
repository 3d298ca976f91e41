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


def explain(error: BaseException) -> str:
    """Log a failure without its message, which may quote a name; return what to tell the user."""
    kind = type(error).__name__
    if isinstance(error, RgbdError | OSError):
        logger.info("%s shown to the user", kind)
        return str(error)
    logger.error("%s\n%s", kind, "".join(traceback.format_tb(error.__traceback__)).rstrip())
    return f"Something unexpected went wrong ({kind}: {error}). Help > Show Log File has details."
