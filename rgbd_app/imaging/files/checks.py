"""Limits on the files that are read, and the messages for those that cannot be read."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

from PIL import Image, UnidentifiedImageError

from rgbd_app.errors import InputError

MAX_PIXELS = 64_000_000  # five times the Azure Kinect's largest picture
# The search for faces takes longer in a thinner image, and OpenCV cannot warp a side of more than
# 32,767 pixels.
MAX_ASPECT = 16
MAX_FILE_MB = 256
# The decoders raise all of these for a damaged file.
_DECODING_ERRORS = (
    *(OSError, ValueError, TypeError, EOFError, SyntaxError, RuntimeError, IndexError),
    *(TokenError, struct.error),
)


def check_file(path: Path, limit_mb: int = MAX_FILE_MB) -> None:
    """Raise `InputError` unless `path` is an ordinary file of at most `limit_mb` megabytes."""
    if not path.is_file():
        spelt = _in_another_case(path)
        if spelt and spelt.is_file():
            raise InputError(f"There is no file {path}, but there is {spelt}; match its capitals.")
        raise InputError(f"There is no file {path}; check its name and folder.")
    size = path.stat().st_size
    if size > limit_mb * 1e6:
        raise InputError(
            f"{path} is {size / 1e6:.0f} MB, over the limit of {limit_mb} MB; use a smaller file."
        )


def check_size(path: Path, width: int, height: int) -> None:
    """Raise `InputError` for an image with no pixels, too many, or too thin a shape."""
    if width < 1 or height < 1:
        raise InputError(f"{path} holds no pixels; save it again.")
    if width * height > MAX_PIXELS:
        raise _too_large(path)
    if max(width, height) > MAX_ASPECT * min(width, height):
        raise InputError(
            f"{path} is {width}×{height}, over the limit of {MAX_ASPECT} to 1 in shape; crop it."
        )


@contextmanager
def reading(path: Path, limit_mb: int = MAX_FILE_MB) -> Iterator[None]:
    """Check `path`, and turn the block's failure to open or parse it into an `InputError`."""
    try:
        check_file(path, limit_mb)
        yield
    except UnidentifiedImageError:
        raise InputError(
            f"{path} is not an image that can be read; save it as a PNG, or depth as .npy."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it again as UTF-8.") from None
    except Image.DecompressionBombError:
        raise _too_large(path) from None
    except _DECODING_ERRORS as e:
        if isinstance(e, OSError) and e.strerror:
            raise InputError(f"{path} cannot be read ({e.strerror}); check the file.") from e
        raise InputError(f"{path} is damaged or cut short; copy or save it again.") from e


def _in_another_case(path: Path) -> Path | None:
    """The path that exists and differs from `path` only in its capitals, as Windows allows."""
    if path.exists():
        return path
    folder = _in_another_case(path.parent) if path.parent != path else None
    if folder is None or not folder.is_dir():
        return None
    return next((each for each in folder.iterdir() if each.name.lower() == path.name.lower()), None)


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels; shrink it.")
