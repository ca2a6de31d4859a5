#!/bin/sh
# Installs those of the named Debian packages that are missing, saying which. Elsewhere it lists them and goes on.
set -eu

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Make sure that you have what they call: $*" >&2
    exit 0
fi

missing=
for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" -ne 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and there is no sudo. Have an administrator run: apt-get install$missing" >&2
        exit 1
    fi
    as_root=sudo
fi

echo "Installing missing packages:$missing"
log=$(mktemp)
trap 'rm -f "$log"' EXIT
apt_get() {
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300 "$@" >>"$log" 2>&1
}
# One unreachable source fails the update but seldom the installation, which has the last word.
apt_get update || true
# shellcheck disable=SC2086 # a list of names
if ! apt_get install -y --no-install-recommends $missing; then
    tail -n 30 "$log" >&2
    echo "Could not install them. As root, run: apt-get install$missing" >&2
    exit 1
fi
