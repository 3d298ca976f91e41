"""Windows has no process groups to kill; a job object does their work."""

import ctypes
import sys

_EXTENDED_LIMITS, _LIMITS_BYTES, _FLAGS_AT = 9, 144, 16  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
_KILL_ON_CLOSE = 0x2000


def end_children_with_this_process() -> None:
    """However this process ends, Windows then ends those that it started. Elsewhere: nothing."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))  # closed only by our end
        limits = ctypes.create_string_buffer(_LIMITS_BYTES)
        ctypes.c_uint32.from_buffer(limits, _FLAGS_AT).value = _KILL_ON_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, _LIMITS_BYTES)
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
