"""Failures that a user can act on. Each message is one plain sentence with cause and remedy."""


class RgbdError(Exception):
    """Any expected failure. The command line and the window show its message as it is."""


class InputError(RgbdError):
    """A file, folder or value from the user cannot be used."""


class InvalidValueError(InputError, ValueError):
    """An array or a setting given to a learner cannot be used."""


class SourceError(RgbdError):
    """A sensor or recording cannot be started, read or written."""


class GalleryError(RgbdError):
    """A gallery or an export cannot be opened or changed as asked."""


class ModelError(RgbdError):
    """A model cannot be opened, installed, trained or saved."""


class Cancelled(RgbdError):
    """Raised by a progress callback to stop long work."""
