# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the rig's scripts share on the host.
set -euo pipefail

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
CACHE=${HFK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hfk}
export TOP CACHE
# depmod, modprobe and mkfs are not on an ordinary user's path.
export PATH=$PATH:/usr/sbin:/sbin

say() {
	echo "$*" >&2
}

die() {
	say "${0##*/}: $*"
	exit 1
}

# A make of its own, on every CPU, whatever make this runs under. Tests that run side by side take turns.
build() {
	mkdir -p "$TOP/build"
	flock -o "$TOP/build/make.lock" env -u MAKEFLAGS -u MAKELEVEL \
		make -s -j"$(nproc)" -C "$TOP" "$@" >/dev/null
}

# NAME ARGUMENT...: the same, with another compiler. The Makefile writes beside itself, so it runs
# in build/NAME, among links to the sources.
build_in() {
	mkdir -p "$TOP/build/$1"
	find "$TOP/build/$1" -path "$TOP/build/$1/build" -prune -o -type l -exec rm {} +
	cp -rs "$TOP"/{Makefile,Kbuild,include,kmod,lib,tools,tests} "$TOP/build/$1"
	build -C "build/$1" "${@:2}"
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this needs root, and sudo is not installed. As root, run: $*"
	fi
}

update_package_lists() {
	say "Updating apt's package lists"
	as_root apt-get -qq update >&2 || say "Some package lists could not be updated; going on"
}

# The packages that $1 depends on, a line each.
dependencies() {
	LC_ALL=C apt-cache depends "$1" 2>/dev/null | awk '$1 == "Depends:" { print $2 }'
}

# Unpacks packages into the folder $1, without installing them.
unpack_packages() {
	local into=$1 deb
	shift
	mkdir -p "$into/debs"
	(cd "$into/debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$@") >&2 ||
		return
	for deb in "$into"/debs/*.deb; do
		dpkg -x "$deb" "$into" || return
	done
	rm -r "$into/debs"
}

# PACKAGE [ARGUMENT...]: fetches it from conda-forge into the cache, and prints its folder.
conda_folder() {
	local name=${1/=/-} folder
	folder=$CACHE/conda/${name%%=*}
	[ -d "$folder/conda-meta" ] || micromamba create -q -y -p "$folder" -c conda-forge "$@" >&2
	echo "$folder"
}

# Makes the folder $CACHE/$1 by running "$2 FOLDER", unless it is there. Versions roll, so a
# first failure may only mean stale package lists.
cached() {
	local folder=$CACHE/$1 fill=$2
	mkdir -p "${folder%/*}"
	(
		flock 9
		[ -d "$folder" ] && exit
		rm -rf "$folder.partial"
		if ! "$fill" "$folder.partial"; then
			update_package_lists
			rm -rf "$folder.partial"
			"$fill" "$folder.partial" || die "cannot fetch $1; see the messages above"
		fi
		mv "$folder.partial" "$folder"
	) 9>"$folder.lock"
}
