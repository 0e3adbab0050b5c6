# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The quickest pairs of "make test-field", once each.

# PAIR...
run_field_pairs() {
	WORKLOAD_MIB=4 OPENBLAS_NUM_THREADS=1 python3 -B "$TOP/tests/field/python_pairs.py" 1 "$@"
}

agrees_with_the_clock() {
	local pair cause file
	for pair; do
		read -r _ _ cause file < <(grep "^$pair\s" "$TOP/tests/field/pairs.txt")
		hfkread report --json "$pair/healthy-0.hfk" >healthy.json
		hfkread report --json "$pair/sick-0.hfk" >sick.json
		expect_json healthy.json 'must(.verdict.state | IN("clean", "minor"); "\(.verdict)") | true'
		expect_json sick.json 'must(.verdict.state | IN("delayed", "possible"); "\(.verdict)")
			| leads(if .verdict.state == "delayed" then .findings else .possible end; $cause; $file)
			| .verdict | figure as $ns | "\($pair) \($ns | ms) of \($true_ns | ms) ms"
			| timely($ns / $true_ns | . >= 0.75 and . <= 1.25; .) | "measured: \(.)"' \
			--arg pair "$pair" --arg cause "$cause" --arg file "${file#-}" \
			--argjson true_ns $(($(<"$pair/sick-0.ns") - $(<"$pair/healthy-0.ns")))
	done
}
quick_on_6_12 scenario field-pairs run_field_pairs agrees_with_the_clock then-sleep thread-pool array-swapped
