#!/usr/bin/env bash
# Installs what the tests need, and runs them on two cores.   installers/test.sh [ARGUMENTS OF pytest...]
set -euo pipefail

cd "$(dirname "$0")/.."
python=${RGBD_APP_VENV:-.venv}/bin/python
installers/setup.sh test
installers/sensor_test_setup.sh "$python"
installers/sface_test_setup.sh "$python"
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 # each worker has one core
exec "$python" -m pytest --numprocesses 2 --dist loadfile "$@"
