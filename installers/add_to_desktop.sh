#!/usr/bin/env bash
# Run from inside the bundle: gives this user its menu entry, its icon and the `rgbd-app` command.
# They point at the bundle where it is now. `--remove` takes them away again.
set -euo pipefail

bundle=$(dirname "$(realpath "$0")")
share=${XDG_DATA_HOME:-$HOME/.local/share}
command=$HOME/.local/bin/rgbd-app
entry=$share/applications/rgbd-app.desktop
icon=$share/icons/hicolor/scalable/apps/rgbd-app.svg

fail() { echo "$1" >&2; exit 1; }

[[ $* == "" || $* == --remove ]] || fail "Usage: $0 [--remove]"
[[ -x $bundle/rgbd-app ]] || fail "This is not a bundle; run the copy of this script that is in one."
if [[ -e $command && ! -e $(dirname "$(realpath "$command")")/add_to_desktop.sh ]]; then
    fail "$command belongs to another installation; uninstall that one first."
fi

if [[ $* == --remove ]]; then
    rm -f "$command" "$entry" "$icon"
    echo "Removed the menu entry and the command. Your gallery and models are kept."
    exit
fi

mkdir -p "$(dirname "$command")" "$(dirname "$entry")" "$(dirname "$icon")"
ln -sf "$bundle/rgbd-app" "$command"
cp "$bundle/rgbd-app.svg" "$icon"
# A desktop session's PATH may lack ~/.local/bin, so the entry names the command in full.
{ grep -v '^Exec=' "$bundle/rgbd-app.desktop"; echo "Exec=\"$command\" %f"; } >"$entry"

echo "Added the menu entry and $command. To use a sensor without root, run this and replug it:"
printf '  sudo cp %q/*.rules /etc/udev/rules.d/ && sudo udevadm control --reload-rules\n' "$bundle"
