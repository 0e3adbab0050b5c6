# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What only the debug kernel can run: the KUnit suites, and failing allocations.

# Loading the module runs its suites.
run_kunit() {
	rmmod hfkmod
	defer insmod "$MODULES/hfkmod.ko"
	insmod "$MODULES-kunit/hfkmod_kunit.ko"
	defer rmmod hfkmod_kunit
	cat "$DEBUGFS"/kunit/*/results >results.ktap
}

counts_each_case() {
	awk '/^    # Subtest: / { suite = $3 }
		/^    (not )?ok / { print "part:", $1 == "ok" ? "ok" : "FAIL", suite "/" $NF }
	' results.ktap | tee cases.txt
	grep -vE '^ *(ok |KTAP|1\.\.|# (Subtest|module|Totals|\w+: pass))' results.ktap || true
	[ "$(grep -c '^part: ok' cases.txt)" = "$(cat "$TOP"/tests/kunit/*.c | grep -c KUNIT_CASE)" ]
}

# FAULT require|reject FUNCTION, with symbols in order on stdin: which stacks the fault is for.
filter_fault() {
	local start end
	{ read -r start _ && read -r end _; } < <(grep -m1 -A1 -iE " t $3(\s|$)")
	change_setting "$DEBUGFS/$1/$2-start" "0x$start"
	change_setting "$DEBUGFS/$1/$2-end" "0x$end"
}

# kmemleak follows all but the rings' pages, for which $CGROUP is charged. Some go after a grace period.
has_no_loose_pages() {
	awk '$1 == "kernel" { sum += $2 }
		$1 ~ /^(slab|pagetables|kernel_stack|percpu)$/ { sum -= $2 }
		END { exit sum >= 16384 }' "$CGROUP/memory.stat"
}

fail_allocations() {
	local fault symbols
	symbols=/lib/modules/$(uname -r)/System.map
	for fault in failslab fail_page_alloc fail_usercopy; do
		change_setting "$DEBUGFS/$fault/verbose" 0
	done
	for fault in failslab/ignore-gfp-wait fail_page_alloc/{ignore-gfp-wait,ignore-gfp-highmem,min-order}; do
		change_setting "$DEBUGFS/$fault" 0
	done
	# The checkers' own allocations would only multiply the rounds.
	filter_fault failslab reject __alloc_object <"$symbols"
	filter_fault fail_page_alloc reject kasan_populate_vmalloc <"$symbols"
	# vmalloc logs a stack when it fails. The checkers' reports are louder, or fatal.
	change_setting /proc/sys/kernel/printk 4
	make_cgroup no-memory
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"$0/cgroup.procs" && exec no_memory "$@"' "$CGROUP" "$@" >rounds.txt
	await has_no_loose_pages
	[ -z "$(cat "$DEBUGFS"/{kprobes/list,tracing/enabled_functions})" ]
}

fail_in_worker() {
	grep -F '[hfkmod]' /proc/kallsyms | sort >symbols.txt
	filter_fault failslab require attach_what_is_new <symbols.txt
	fail_allocations "$@"
}

counts_failures() {
	awk '{ failed += $3; refused += $4 }
		END { print "measured:", failed, "failures injected,", refused, "met with ENOMEM" }' rounds.txt
	[ -s rounds.txt ]
}

if [ "${series:?}" = debug ]; then
	lifecycle_scenario kunit run_kunit counts_each_case
	lifecycle_scenario no-memory-start fail_allocations counts_failures open start layout mmap flush
	long lifecycle_scenario no-memory-ioctls fail_allocations counts_failures \
		watch cgroup seek next probe second-probe call
	long lifecycle_scenario no-memory-sources fail_allocations counts_failures sources
	long lifecycle_scenario no-memory-hooks fail_in_worker counts_failures hooks
fi
