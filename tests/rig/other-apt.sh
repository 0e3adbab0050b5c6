# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Packages of another release or architecture, without telling this machine's apt or dpkg of them.

# The mirror that this machine's apt uses for Debian itself, or for the suite $1.
debian_mirror() {
	local label=Debian
	[[ ${1:-} != *-security ]] || label=Debian-Security
	# shellcheck disable=SC2016 # apt's own syntax
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $label" | grep -m1 .
}

# FOLDER ARCHITECTURE SUITE...: apt in this shell now sees only those packages, and none installed.
# COMPONENT names another than main.
use_other_apt() {
	local state=$1 architecture=$2 suite mirror
	mkdir -p "$state"/{lists/partial,none}
	for suite in "${@:3}"; do
		mirror=$(debian_mirror "$suite") || return
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite ${COMPONENT:-main}"
	done >"$state/sources.list"
	cat >"$state/apt.conf" <<-END
		APT::Architecture "$architecture";
		APT::Architectures { "$architecture"; };
		APT::Sandbox::User "$(id -un)";
		Dir::Cache "$state";
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "$state/none";
		Dir::State "$state";
		Dir::State::status "/dev/null";
	END
	export APT_CONFIG=$state/apt.conf
	apt-get -qq -o APT::Update::Error-Mode=any update >&2
}
