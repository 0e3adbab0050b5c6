# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# An ordinary OpenGL program, on Mesa and the stock virtio-gpu driver.

# The driver's own count.
count_fences() {
	awk '{ print $3; exit }' /sys/kernel/debug/dri/*/virtio-gpu-irq-fence
}

# ARGUMENTS [OPTION]
run_upload() {
	local before
	mount_debugfs
	before=$(count_fences)
	hfkread run -o capture.hfk "${@:2}" -- sh -c "exec upload $1 >truth.json" >report.txt
	echo $(($(count_fences) - before)) >fences.txt
}

# Each upload is a call, and then a fence. Only the call is charged.
names_the_call() {
	expect_calls 'sees_all | has_calls({controlq: $fences, glTexSubImage2D: 6})
		| must(.capture.watched_jobs == 12 and .capture.watched_calls == 6
			and all(.stalls[]; .call and .seqno == 6); "\(.)")
		| stall_in($truths[5]) | copies("glTexSubImage2D"; $truths[5]; "pageable")
		| matches($truths[5]; "swap-in"; "call"; "cpu"; 80)' --argjson fences "$(<fences.txt)"
	expect_text report.txt '^Host paging cost upload'
	expect_text report.txt 'glTexSubImage2D of 16 MiB took [0-9,]+ ms; paging: [0-9,]+ ms inside'
	expect_text report.txt 'read 16 MiB back from swap .* inside glTexSubImage2D.* Lock the buffer that is passed to glTexSubImage2D'
	[ "$(wc -L <report.txt)" -le 80 ]
}
scenario gl-call run_upload names_the_call 'swap looked-up'
long scenario gl-call-linked run_upload names_the_call swap

names_the_upload() {
	expect_report 'lossless | must(.capture.watched_jobs == 6
			and (.rings | map([.driver, .ring]) == [["virtio_gpu", "controlq"]]); "\(.rings)")
		| only_stall | must(.comm == "upload" and .starved_ns == .paging_ns; "\(.)")
		| matches($truths[5]; "swap-in"; "staging"; "cpu"; 80)'
	expect_text report.txt '^Host paging cost upload'
	expect_text report.txt 'swap-in, staging,? in \[anon\] 0x[0-9a-f]+, 16 MiB'
	expect_text report.txt 'read 16 MiB back from swap .* with mlock.* vm.swappiness is 60'
	[ "$(wc -L <report.txt)" -le 80 ]
}
long scenario gl-swapped run_upload names_the_upload swap --no-calls

starts_without_stall() {
	expect_report 'lossless | must(.stalls == []; "\(.stalls)")
		| must(.capture.watched_jobs - .capture.watched_calls == 6 and .capture.startup_ns > 50e6; "\(.capture)")
		| "measured: \(.capture.startup_ns | ms) ms of start-up, \(.capture.charged_ns | ms) charged"'
}
scenario gl-healthy run_upload starts_without_stall healthy
long scenario gl-healthy-fences run_upload starts_without_stall healthy --no-calls

# The program is watched only from its open of the GPU, so its exec is not seen.
record_whoever_opens() {
	local recorder
	hfkread record -o capture.hfk 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	upload healthy >truth.json
	kill -INT $recorder
	wait $recorder
}
long scenario gl-healthy-unannounced record_whoever_opens starts_without_stall
