#!/usr/bin/env bash
# Installs dist/'s .deb into a bare Debian with no Python, over a store that 1.1.0 wrote, and uses it.
#   packaging/check_deb.sh FILM COUGH [PREVIOUS]
# PREVIOUS is an earlier release's .deb, or a commit to build one from. It is installed first, and
# adds a case to the store. Run as root, with debootstrap; MIRROR selects a Debian mirror.
set -euo pipefail
repository=$(realpath "$(dirname "$0")/..")
root=$repository/build/debian
version=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' "$repository/covidnet_gui/__init__.py")

[ -e "$root/bin/sh" ] || debootstrap --variant=minbase bookworm "$root" ${MIRROR:+"$MIRROR"} >/dev/null
rm -rf "$root/check"
mkdir "$root/check"
cp "$repository"/dist/covidnet_"$version"_*.deb "$root/check/current.deb"
cp "$1" "$root/check/film"
cp "$2" "$root/check/cough"
cp "$repository"/assets/self-test/{format-1.sqlite,ramp-plain.dcm} "$root/check"
cp "$repository/packaging/check_installation.sh" "$root/check"

if [ -f "${3:-}" ]; then
    cp "$3" "$root/check/previous.deb"
elif [ -n "${3:-}" ]; then
    previous_source=$repository/build/previous/$(git -C "$repository" rev-parse "$3^{commit}")
    mkdir -p "$previous_source"
    git -C "$repository" archive "$3" | tar -x -C "$previous_source"
    compgen -G "$previous_source/dist/*.deb" >/dev/null || python3 "$previous_source/dev.py" build
    cp "$previous_source"/dist/*.deb "$root/check/previous.deb"
fi

# A private mount namespace, so that /proc is unmounted on exit.
env -i PATH=/usr/sbin:/usr/bin unshare --mount sh -c \
    'mount -t proc proc "$0/proc" && chroot "$0" bash /check/check_installation.sh "$1"' \
    "$root" "$version" </dev/null
