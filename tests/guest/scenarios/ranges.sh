# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Ranges and CPU samples, against the names that a program gave and its own CPU clock.

# ARGUMENT... for the recorder. A process that is not watched computes and marks meanwhile.
trace_ranged() {
	mount_tracefs
	describe_tracefs >before.txt
	sh -c 'while :; do echo "B|1|stranger" >"$0"; sleep 0.2; done' "$TRACEFS/trace_marker" &
	defer kill $!
	hfkread record -o capture.hfk "$@" -- ranged "$TRACEFS/trace_marker" >truth.json
	describe_tracefs >after.txt
}

labels_jobs() {
	expect_charges 'lossless | (.stalls | sort_by(.submit_ns) | .[-($truths | length):]) as $stalls
		| must(($stalls | map(.range)) == ($truths | map(.range)); "wrong ranges: \($stalls | map(.range))")'
	[ ! -e before.txt ] || cmp before.txt after.txt
	hfkread events capture.hfk >events.txt
	awk '/stranger|decoy/ { exit 1 }' events.txt
}

explains_samples() {
	local job
	export HFK_SYMBOL_PATH=$TOP/build/tests/bin
	labels_jobs
	[ "$(awk '$3 == "sample" { print $4 }' events.txt | sort -u | wc -l)" = 1 ]
	job=$(expect_charges '.stalls[] | select(.range == $truth.range) | "\(.context):\(.seqno)"')
	hfkread explain "$job" capture.hfk >explain.txt
	expect_text explain.txt 'during "step 1 > upload".*What ran.* convert_pixels in ranged'
	hfkread explain --json "$job" capture.hfk >explain.json
	expect_json explain.json '.samples as $samples
		| def near(rows; $what): $truth[$what + "_ns"] as $ns
			| $samples.functions | map(select(rows)) | sum(.ns)
			| must(. < 1.3 * $ns + 10e6; "too much of \($what): \($samples)")
			| timely(. > 0.6 * $truth[$what + "_least_ns"]; "too little of \($what): \($samples)")
			| "\($what) \(ms) of \($ns | ms) ms";
		must($samples.lost == 0 and $samples.hz == 500; "\($samples)")
		| must(any($samples.functions[]; .kernel_function and (.function // "" | test("read")));
			"no kernel function under read(): \($samples)")
		| "measured: " + ([
			near(.function == "convert_pixels" and (.kernel | not); "convert"),
			near(.function == "sort_triangles" and (.kernel | not); "sort"),
			near(.kernel and (.function // "" | test("read")); "read")] | join(", "))'
}

scenario ranges trace_ranged labels_jobs
quick_on_6_12 lifecycle_scenario samples trace_ranged explains_samples --sample 500
long lifecycle_scenario tracefs-ranges-and-samples trace_ranged explains_samples --sample 500 \
	--backend tracefs

trace_unprivileged() {
	install -m 755 "$(command -v ranged)" /usr/local/bin
	chmod a+rw /dev/dri/*
	hfkread record -o capture.hfk --user nobody -- /usr/local/bin/ranged >truth.json
}
long scenario ranges-unprivileged trace_unprivileged labels_jobs

trace_ranged_with_trace_cmd() {
	mount_tracefs
	trace-cmd record -b 8192 -o trace.dat -e dma_fence -e hfk ranged "$TRACEFS/trace_marker" >all.json
	trace-cmd reset
}

# hfk_range() leaves nothing in ftrace's buffers.
imports_ranges() {
	local file
	jq -c 'if .range // "" | startswith("frame") then . else .range = null end' all.json >truth.json
	trace-cmd report -l -t trace.dat >trace.txt
	for file in trace.dat trace.txt; do
		cp $file capture.hfk
		labels_jobs
	done
}
long lifecycle_scenario ranges-imported trace_ranged_with_trace_cmd imports_ranges

# The recorder stands still while its rings of samples overflow, until the program has ended.
lose_samples() {
	hfkread record -o capture.hfk --ring-size 32K --sample 2000 -- \
		sh -c 'sleep 0.5; kill -STOP $PPID; ranged; ranged; ranged; kill -CONT $PPID' >truth.json
}

says_lost_samples() {
	expect_report 'must(any(.capture.blind_spots[]; test("[0-9]+ CPU samples? of any process"));
		"no loss is said: \(.capture)")'
	hfkread events capture.hfk >events.txt
	# The program's own CPU time, less what the two rings can have held.
	expect_json truth.json '($truths | sum(.convert_least_ns + .sort_least_ns + .read_least_ns // 0) / 5e5 - 1300) as $least
		| timely($lost > 0.6 * $least; "\($lost) lost, of at least \($least)")' \
		--argjson lost "$(awk -F 'count=' '/samples-lost/ { n += $2 } END { print n }' events.txt)"
}
long lifecycle_scenario samples-lost lose_samples says_lost_samples
