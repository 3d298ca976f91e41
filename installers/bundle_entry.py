"""The bundle's entry point. Child processes start it again, with arguments meant for `python`."""

import multiprocessing
import sys
from types import ModuleType

SDK_PROCESS = ["-P", "-m", "rgbd_app.sources.sensors.sdk_process"]


def leave_out_open3ds_web_viewer() -> None:
    """Replace Open3D's web viewer, which would import Dash and Plotly. The bundle has neither."""
    viewer = ModuleType("open3d.visualization.draw_plotly")
    vars(viewer).update(draw_plotly=None, draw_plotly_server=None, get_plotly_fig=None)
    sys.modules[viewer.__name__] = viewer


if __name__ == "__main__":
    leave_out_open3ds_web_viewer()
    multiprocessing.freeze_support()
    if sys.argv[1:] == SDK_PROCESS:
        from rgbd_app.sources.sensors.sdk_process import main
    else:
        from rgbd_app.cli.main import main
    sys.exit(main())
