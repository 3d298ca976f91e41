from rgbd_app.sources.recordings.sdk_file import SdkReplay as RealSenseReplay  # noqa: F401
