# Runs rgbd-app on Windows from a checkout, installing it into .venv the first time.
# Arguments go to rgbd-app:  powershell -ExecutionPolicy Bypass -File installers\run.ps1 demo
$ErrorActionPreference = 'Stop'

$root = Split-Path -Parent $PSScriptRoot
$venv = Join-Path $root '.venv'
$python = Join-Path $venv 'Scripts/python.exe'
$stamp = Join-Path $venv 'installed.txt'  # the hash of the pyproject.toml that was installed

function Stop-With($message) {
    [Console]::Error.WriteLine($message)
    exit 1
}

if (-not (Test-Path -LiteralPath $python)) {
    if (-not (Get-Command python -ErrorAction SilentlyContinue)) {
        Stop-With 'Python was not found; install Python 3.11 or later, and add it to PATH.'
    }
    python -c 'import sys; sys.exit(sys.version_info < (3, 11))'
    if ($LASTEXITCODE) { Stop-With 'rgbd-app needs Python 3.11 or later; install it, first in PATH.' }
    python -m venv $venv
    if ($LASTEXITCODE) { Stop-With 'Python could not make .venv; check that this folder is writable.' }
}

$wanted = (Get-FileHash -LiteralPath (Join-Path $root 'pyproject.toml')).Hash
if (-not (Test-Path -LiteralPath $stamp) -or (Get-Content -LiteralPath $stamp) -ne $wanted) {
    [Console]::Error.WriteLine('Installing rgbd-app into .venv, which takes a few minutes.')
    & $python -m pip install --quiet --editable $root
    if ($LASTEXITCODE) { Stop-With 'The installation failed; see the message from pip above.' }
    Set-Content -LiteralPath $stamp $wanted
}

& $python -m rgbd_app @args
exit $LASTEXITCODE
