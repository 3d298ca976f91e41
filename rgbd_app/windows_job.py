"""Ends child processes with their parent on Windows, by means of a job object."""

import ctypes
import sys

# JOBOBJECT_EXTENDED_LIMIT_INFORMATION's class number, its size, and the offset of its flags.
_EXTENDED_LIMITS, _LIMITS_BYTES, _FLAGS_AT = 9, 144, 16
_KILL_ON_CLOSE = 0x2000


def end_children_with_this_process() -> None:
    """Make Windows end this process's children when it ends. On other systems, do nothing."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        # The handle is never closed, so the job lasts exactly as long as this process.
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        limits = ctypes.create_string_buffer(_LIMITS_BYTES)
        ctypes.c_uint32.from_buffer(limits, _FLAGS_AT).value = _KILL_ON_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, _LIMITS_BYTES)
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
