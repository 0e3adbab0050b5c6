# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For fetch-kernel: the newest kernel that Debian has, which is in the backports of its next
# release. Its headers need that release's compiler, so they live in a small root of their own.

NEXT_RELEASE=trixie

# ROOT COMMAND...
inside() {
	as_root chroot "$1" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "${@:2}"
}

make_next_root() {
	local root=$1 mirror
	mirror=$(debian_mirror) || return
	as_root debootstrap --variant=minbase --include=make,binutils $NEXT_RELEASE "$root" "$mirror" ||
		return
	echo "deb $mirror $NEXT_RELEASE-backports main" | as_root tee -a "$root/etc/apt/sources.list"
	inside "$root" apt-get -qq update
}

# FOLDER RELEASE
install_next_kernel() {
	local root=$1/root release=$2 deb
	inside "$root" apt-get -qq -y --no-install-recommends -t $NEXT_RELEASE-backports \
		install "linux-headers-$release" || return
	inside "$root" sh -c "apt-get clean && cd /tmp &&
		apt-get -qq download linux-binary-$release linux-modules-$release" || return
	for deb in "$root"/tmp/*.deb; do
		dpkg -x "$deb" "$1" || return
	done
	as_root rm -r "$root"/tmp/*.deb
}

fill_newest() {
	local folder=$1 release modules status=0
	say "Fetching Debian's newest kernel and a compiler for it into $CACHE (1 GB, some minutes)"
	mkdir -p "$folder"
	{
		make_next_root "$folder/root" &&
			release=$(inside "$folder/root" apt-cache -t $NEXT_RELEASE-backports \
				depends linux-headers-amd64 | sed -n 's/.*Depends: linux-headers-//p') &&
			install_next_kernel "$folder" "$release"
	} >"$folder.log" 2>&1 || status=$?
	# So that whoever fetched it can delete it.
	as_root chown -R "$(id -u):$(id -g)" "$folder"
	if [ $status != 0 ]; then
		tail -n 5 "$folder.log" >&2
		return 1
	fi
	modules=$folder/usr/lib/modules/$release
	ln -s usr/lib "$folder/lib"
	mkdir -p "$folder/boot" "$modules/build"
	ln -sfr "$modules/vmlinuz" "$folder/boot/vmlinuz-$release"
	cp "$folder/root/usr/lib/modules/$release"/modules.* "$modules"
	cp "$TOP/tests/rig/newest-headers.make" "$modules/build/Makefile"
	depmod -b "$folder" "$release" || return
	echo "$release" >"$folder/release"
}
