# SPDX-License-Identifier: GPL-2.0
# "make install" into another prefix, from a clone that the host has built, and which then goes.
# shellcheck disable=SC2119,SC2154 # "run" sets $work
# shellcheck source=tests/packages/job.bash
. "$TOP/tests/packages/job.bash"

PREFIX=/opt/hfk

install_and_remove_clone() {
	# At the same path, so that all is up to date. The guest has a /tmp of its own.
	mkdir -p "$CLONE"
	[ -e "$CLONE/Makefile" ] || cp -a "$work/clone/." "$CLONE"
	make -C "$CLONE" install PREFIX=$PREFIX
	rm -rf "$CLONE"
	PATH=$PREFIX/bin:$PATH run_main_job
	modinfo -n hfkmod >module.txt
}

installed_copy_works() {
	expect_text module.txt '^/lib/modules/[^/]*/updates/hfkmod.ko'
	found_the_stall
}
step make-install install_and_remove_clone installed_copy_works

run_example_in_prefix() {
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig LD_LIBRARY_PATH=$PREFIX/lib
	run_example "$TOP/Documentation/reference/library.md"
}

example_in_prefix_reports() {
	example_reports $PREFIX/lib
}
step library run_example_in_prefix example_in_prefix_reports
