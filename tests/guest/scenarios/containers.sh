# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Workloads in containers, and commands that only hand their work to a daemon.

IMAGE=/run/hfk/disk/image
MODEL_IN_IMAGE=/models/weights.bin

make_image() {
	[ ! -d $IMAGE ] || return 0
	make_model
	mkdir -p $IMAGE/models
	ln "$MODEL" $IMAGE$MODEL_IN_IMAGE
}

# NAME CGROUP COMMAND... Keeps NAME.json and, with its pid on the host, NAME.pid.
run_container() {
	WORKLOAD_FILE=$MODEL_IN_IMAGE contain "$2" $IMAGE "${@:3}" >"$1.json" 3>"$1.pid"
}

finish_waiting() {
	echo 1<>/tmp/cue
	wait "$waiting"
}

# COMMAND... starts a workload of the shape "on-cue", as the process $waiting.
start_waiting() {
	mkfifo /tmp/cue
	defer rm /tmp/cue
	"$@" <>/tmp/cue 2>ready &
	waiting=$!
	defer finish_waiting
	await test -s ready
}

# One container is there before the recording. The other joins later, in a cgroup below.
record_from_host() {
	local pod recorder
	make_image
	make_cgroup pod
	pod=$CGROUP
	make_cgroup pod/late
	start_waiting run_container early "$pod" workload on-cue model 3
	hfkread record -o capture.hfk --cgroup "$pod" 2>record.err &
	recorder=$!
	defer kill $recorder
	await grep -qs recording record.err
	finish_waiting
	run_container late "$CGROUP" workload staging model 3
	workload staging untouched 2 >outside.json
	kill -INT $recorder
	wait $recorder
}

# NAME CGROUP
is_named_from_host() {
	cp "$1.json" truth.json
	expect_report '.stalls | map(select(.pid == $pid)) | must(length == 1; "no stall of \($pid)") | .[0]
		| must(all(., .causes[]; .inner_pid == $truth.pid and .cgroup == $cgroup)
			and .causes[0].mapping == $model; "misnamed: \(.)")
		| matches($truth + {pid: $pid, tid: $pid}; "file-read"; "staging"; "cpu"; 80)' \
		--argjson pid "$(<"$1.pid")" --arg cgroup "$2" --arg model $MODEL_IN_IMAGE
}

watches_the_cgroup_only() {
	is_named_from_host early /pod
	is_named_from_host late /pod/late
	expect_report 'lossless | .stalls | length == 2'
	hfkread events capture.hfk | awk '$3 == "paging" { sub("/.*", "", $4); print $4 }' |
		sort -u >paged.txt
	[ -s outside.json ]
	sort early.pid late.pid | diff - paged.txt
}
scenario container-from-host record_from_host watches_the_cgroup_only

record_inside() {
	make_image
	make_cgroup pod
	run_container truth "$CGROUP" hfkread record -o capture.hfk -- workload staging model 3
}

# Pids and files are as the reader sees them. A cgroup has its path on the host.
is_named_as_inside() {
	stalls staging model 3 file-read staging cpu 80 $MODEL_IN_IMAGE
	expect_report '.stalls[0] | must(.pid == $truth.pid and .pid < $host_pid
		and (.inner_pid // .pid) == .pid and .cgroup == "/pod"; "misnamed: \(.)") | true' \
		--argjson host_pid "$(<truth.pid)"
}
scenario container-inside record_inside is_named_as_inside

# CLIENT. Its stand-in has a process that was already there do the work, and waits for the result.
run_through_client() {
	mkdir /tmp/clients
	defer rm -r /tmp/clients
	printf '#!/bin/sh\necho >/tmp/cue\nuntil [ -s truth.json ]; do sleep 0.1; done\n' >"/tmp/clients/$1"
	chmod +x "/tmp/clients/$1"
	start_waiting workload on-cue untouched 2 >truth.json
	PATH=/tmp/clients:$PATH attempt run hfkread run -o capture.hfk -- "$@"
	wait "$waiting"
}

points_to_cgroup() {
	expect_status run 0
	expect_text run.out "$1.*--cgroup"
	expect_report '$truth.faults > 0 and .stalls == [] and .capture.watched_jobs == 0
		and any(.capture.blind_spots[]; test($client + ".*--cgroup"))' --arg client "$1"
}
long_on_6_12 scenario client-docker run_through_client points_to_cgroup docker run trainer
long scenario client-srun run_through_client points_to_cgroup srun --gpus=1 train

name_no_cgroup() {
	attempt missing hfkread record -o capture.hfk -d 1 --cgroup /sys/fs/cgroup/no-such-group
	attempt folder hfkread record -o capture.hfk -d 1 --cgroup /tmp
	attempt file hfkread record -o capture.hfk -d 1 --cgroup /sys/fs/cgroup/cgroup.procs
}

refuses_each() {
	expect_refusal missing 1 /sys/fs/cgroup/no-such-group
	expect_refusal folder 1 '/tmp.*cgroup'
	expect_refusal file 1 /sys/fs/cgroup/cgroup.procs
	[ ! -e capture.hfk ]
}
scenario no-such-cgroup name_no_cgroup refuses_each
