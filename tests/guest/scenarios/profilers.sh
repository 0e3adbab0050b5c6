# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The trace of the real PyTorch's profiler, beside a capture from outside its pid namespace.

profile_cold_load() {
	make_model
	hfkread record -o capture.hfk --ring-size 32M -- unshare --pid --fork \
		"$HFK_CONDA/pytorch-cpu-2.10.0/bin/python3" -B "$TOP/tests/guest/workloads/profiled_load.py" \
		"$MODEL" >truth.json
}

paging_lies_in_its_operator() {
	hfkread report --json --with trace.json capture.hfk >report.json
	expect_json report.json 'lossless | given($truth.major > 0; "the file was cached")
		| must($truth.pid == 1; "no container") | .operators | map(select(.mapping == $model))
		| must(. != [] and all(.range == "load > aten::copy_"); "\(.)")
		| "measured: \(sum(.ns) | share_of($truth.wall_ns; 80))"' --arg model "$MODEL"
	hfkread export --format kineto --with trace.json -o both.json capture.hfk
	expect_json both.json '.traceEvents | (map(select(.name == "aten::copy_")) | max_by(.dur)) as $copy
		| map(select(.cat == "hfk" and .args.mapping == $model))
		| [(min_by(.ts).ts - $copy.ts), ($copy.ts + $copy.dur - (map(.ts + .dur) | max))] | map(round)
		| must(all(. > -1000); "outside by \(.) us")
		| "measured: from \(.[0]) us after the operator began, to \(.[1]) us before it ended"' --arg model "$MODEL"
	ask_perfetto both.json "SELECT name FROM stats WHERE severity != 'info' AND value > 0" \
		"SELECT count(*) AS slices FROM slice WHERE category = 'hfk'" >answers.json
	jq -e --argjson slices "$(jq '.traceEvents | map(select(.ph == "X" and .cat == "hfk")) | length' both.json)" \
		'. == [[], [{$slices}]]' answers.json
}
long scenario pytorch-profiler profile_cold_load paging_lies_in_its_operator
