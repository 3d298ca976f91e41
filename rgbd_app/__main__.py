"""`python -m rgbd_app` is the `rgbd-app` command."""

import sys

from rgbd_app.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
