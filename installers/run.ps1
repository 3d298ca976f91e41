# Runs rgbd-app on Windows from a checkout, installing it and SFace the first time.
#   powershell -ExecutionPolicy Bypass -File installers\run.ps1 [--SENSOR...] [ARGUMENTS OF rgbd-app...]
# A leading flag, such as --realsense, adds that sensor's package, and is needed once.

$extras = @()
$words = @($args)
while ($words.Count -and $words[0] -cmatch '^--(azure|kinect|kinect2|femto|realsense|webcam)$') {
    $extras += $Matches[1]
    $words = @($words | Select-Object -Skip 1)
}

$venv = Join-Path (Split-Path -Parent $PSScriptRoot) '.venv'
if ($env:RGBD_APP_VENV) { $venv = $env:RGBD_APP_VENV }
$installed = Join-Path $venv 'Scripts/python.exe'

# Each is tried, since Windows has a `python` that only points to the Store.
$python = $null
foreach ($name in 'python', 'py', $env:PYTHON, $installed) {
    if ($name -and (Get-Command $name -ErrorAction SilentlyContinue)) {
        & $name -c 'import venv' 2>$null
        if (-not $LASTEXITCODE) { $python = $name; break }
    }
}
if (-not $python) {
    [Console]::Error.WriteLine('Python was not found; install it as docs/installing.md says.')
    exit 1
}

& $python (Join-Path $PSScriptRoot 'make_venv.py') @extras
if ($LASTEXITCODE) { exit $LASTEXITCODE }
& $installed (Join-Path $PSScriptRoot 'fetch_sface.py') # the app works without it
& $installed -m rgbd_app @words
exit $LASTEXITCODE
