"""The frozen program. Its child processes start it again, with arguments meant for `python`."""

import multiprocessing
import sys

SDK_PROCESS = ["-P", "-m", "rgbd_app.sources.sensors.sdk_process"]

if __name__ == "__main__":
    multiprocessing.freeze_support()
    if sys.argv[1:] == SDK_PROCESS:
        from rgbd_app.sources.sensors.sdk_process import main
    else:
        from rgbd_app.cli.main import main
    sys.exit(main())
