# PyInstaller's recipe for Linux and Windows. It freezes the rgbd-app that is installed beside
# PyInstaller, which must come from the wheel: an editable install does not hold resources/.
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

# Orbbec's is left out: its closed libraries are not ours to pass on.
BINDINGS = ("pyk4a", "freenect", "freenect2", "kinect_next", "pyrealsense2")
SDKS = [name for name in BINDINGS if find_spec(name)]
# Our libraries import these only for browsers, notebooks and deep learning, which the app never uses.
NEVER_USED = ["dash", "plotly", "IPython", "ipywidgets", "nbformat", "tensorflow", "torch", "tkinter"]

analysis = Analysis(
    [str(Path(SPECPATH, "bundle_entry.py"))],
    # Commands, sensors, the public API and matplotlib's writers are imported by name.
    hiddenimports=[*collect_submodules("rgbd_app"), *SDKS, "matplotlib.backends.backend_svg"],
    # The packages' metadata carries their licences.
    datas=[
        *collect_data_files("rgbd_app"),
        *(each for name in ["rgbd-app", *SDKS] for each in copy_metadata(name, recursive=True)),
    ],
    # numba's cache and the evaluation's cache are keyed on source files.
    module_collection_mode={"rgbd_app": "py"},
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    excludes=["pyorbbecsdk", *NEVER_USED],
)

# The graphics driver is the machine's own, and fails to load beside an older C++ runtime.
# libmvec is part of glibc, and works only with the release that it came from.
HOST_LIBRARIES = ("libstdc++.so", "libgcc_s.so", "libgbm.so", "libmvec.so")
binaries = [each for each in analysis.binaries if not each[0].startswith(HOST_LIBRARIES)]
# The window is in English, and loads no translation of Qt's.
datas = [each for each in analysis.datas if "translations" not in Path(each[0]).parts]

program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="rgbd-app", upx=False)
COLLECT(program, binaries, datas, name="rgbd-app", upx=False)
