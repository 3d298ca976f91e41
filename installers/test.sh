#!/usr/bin/env bash
# Installs what the tests need, and runs them.   installers/test.sh [ARGUMENTS OF pytest...]
set -euo pipefail

cd "$(dirname "$0")/.."
installers/setup.sh test
installers/sensor_test_setup.sh .venv/bin/python
exec .venv/bin/python -m pytest "$@"
