# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# Paging that takes no fault: in reads, in munmap and fork, and for drivers' own buffers. As in
# causes.sh, each happens first off a job's path and then on it.

# KIND MIB [HOW]
trace_reading() {
	make_model
	make_cgroup trial
	trace_in_cgroup trial "$1" "$2" "${3:-touch}"
}

# KIND MIB [FILE]. Reclaim may also drop the kernel's own memory of some evicted pages.
waits_for_file() {
	local refault=false via=read counter=.counters.pgpgin
	[[ $1 != evicted* ]] || refault=true counter='(.counters.refaults - .length / 4096 * 0.6)'
	[[ $1 != *mapped ]] || via=cpu
	measures file-read "$counter" .wall_ns \
		".via == \"$via\" and .mapping == \"${3:-$MODEL}\" and ($refault or .refault == false)"
	expect_report '.findings | max_by(.ns) | must(.cause == "file-read" and .refault == $refault
		and (.summary | contains($file)); "wrong finding: \(.)") | true' \
		--argjson refault $refault --arg file "${3:-$MODEL}"
}

reading() {
	scenario "read-$1" trace_reading waits_for_file "$1" "${2:-3}"
}

scenario read trace_reading waits_for_file read 3
reading direct
reading splice
reading uring
reading evicted "$MODEL_MIB"
reading evicted-mapped "$MODEL_MIB"
long reading pread
long reading readv
long reading sendfile
long reading uring-direct

read_and_map() {
	trace_reading mapped 6 alone
	mv capture.hfk mapped.hfk
	mv truth.json mapped.json
	trace_in_cgroup trial read 6 alone
}

# The disk's throttle sets the time of both, and the workload's clock shows whether it did.
charges_both_alike() {
	hfkread report --json mapped.hfk >mapped-report.json
	expect_report 'def read_ns: only_stall | .causes | map(select(.cause == "file-read")) | sum(.ns);
		given($truth.wall_ns / $mapped[0].wall_ns | . > 0.9 and . < 1.1; "the disk varied")
		| read_ns as $read | ($report[0] | read_ns) as $faults
		| "\($read | ms) ms through read, \($faults | ms) ms through mmap"
		| timely($read < 1.15 * $faults and $faults < 1.15 * $read; .) | "measured: \(.)"' \
		--slurpfile mapped mapped.json --slurpfile report mapped-report.json
}
scenario read-like-mmap read_and_map charges_both_alike

read_doomed_file() {
	export WORKLOAD_FILE=/run/hfk/disk/doomed.bin
	dd if=/dev/zero of=$WORKLOAD_FILE bs=1M count=3 conv=fsync status=none
	trace_reading deleted 3 alone
}

keeps_its_name() {
	expect_report 'only_stall | .causes | map(select(.cause == "file-read"))
		| must(map(.mapping) == ["/run/hfk/disk/doomed.bin"]; "\(.)")
		| "measured: \(sum(.ns) | share_of($truth.wall_ns; 80))"'
}
scenario read-deleted read_doomed_file keeps_its_name

# Of a read or of an unmap, while the workload measured.
makes_no_record() {
	hfkread export --format sqlite -o paging.db capture.hfk
	sqlite3 -json paging.db 'select cause, via, mapping, begin_ns, end_ns from paging' >paging.json
	expect_json paging.json 'must(length > 0; "no paging at all was recorded")
		| map(select(.end_ns > $truth.begin_ns and .begin_ns < ($truth | end_ns)
			and (.cause == "unmap" or .via == "read"))) | must(. == []; "\(.)") | true'
}
scenario read-without-io trace_reading makes_no_record without-io 3 alone
scenario unmap-small trace_trial makes_no_record munmap-small 4 alone

comes_from_swap() {
	measures swap-in .counters.pswpin .wall_ns "$4"
}
scenario read-tmpfs trace_trial comes_from_swap read-swapped 2 touch \
	'.via == "read" and .mapping == "/memfd:frames (deleted)"'
scenario udmabuf-swapped trace_trial comes_from_swap udmabuf-swapped 2 touch \
	'.via == "driver" and .address == null and .bytes > 0.9 * $truth.length and .bytes <= $truth.length'

mount_overlay() {
	mkdir /tmp/empty
	defer rmdir /tmp/empty
	mount -t overlay -o lowerdir=/run/hfk/disk:/tmp/empty overlay "$1"
}

mount_xfs() {
	local loop
	modprobe -a loop xfs
	truncate -s 300M /run/hfk/disk/xfs.img
	defer rm /run/hfk/disk/xfs.img
	mkfs.xfs -q /run/hfk/disk/xfs.img
	loop=$(losetup --find --show --direct-io=on /run/hfk/disk/xfs.img)
	defer losetup -d "$loop"
	mount "$loop" "$1"
	dd if="$MODEL" of="$1/model.bin" bs=1M conv=fsync status=none
}

mount_fuse() {
	modprobe fuse
	bindfs /run/hfk/disk "$1"
	export WORKLOAD_BACKING_FILE=$MODEL
}

# The kernel's server needs no daemon once its caches hold the answers that mountd would give.
mount_nfs() {
	local caches=/proc/net/rpc forever=2147483647
	modprobe -a nfsd nfsv4
	ip link set lo up
	mount -t nfsd nfsd /proc/fs/nfsd
	defer umount /proc/fs/nfsd
	echo 10 | tee /proc/fs/nfsd/nfsv4{lease,grace}time
	echo '-3 +4' >/proc/fs/nfsd/versions
	echo 'tcp 2049' >/proc/fs/nfsd/portlist
	echo 2 >/proc/fs/nfsd/threads
	defer write_setting /proc/fs/nfsd/threads 0
	echo "nfsd 127.0.0.1 $forever guest" >$caches/auth.unix.ip/channel
	# The flags are NFSEXP_FSID, NOSUBTREECHECK and INSECURE_PORT.
	echo "guest /run/hfk/disk $forever $((0x2402)) 0 0 0" >$caches/nfsd.export/channel
	printf 'guest 1 \\x00000000 %s /run/hfk/disk\n' $forever >$caches/nfsd.fh/channel
	defer write_setting $caches/nfsd.export/flush $forever
	defer write_setting $caches/nfsd.fh/flush $forever
	mount -i -t nfs4 -o vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1,soft 127.0.0.1:/ "$1"
	# This waits for the server's grace period.
	head -c 1 "$1/model.bin" >/dev/null
	export WORKLOAD_BACKING_FILE=$MODEL
}

# KIND MIB FILE SYSTEM
trace_reading_on() {
	make_model
	mkdir -p "${3%/*}"
	"mount_$4" "${3%/*}"
	defer umount "${3%/*}"
	WORKLOAD_FILE=$3 trace_reading "$1" "$2"
}

# NAME KIND SYSTEM
reading_on() {
	lifecycle_scenario "read-$1" trace_reading_on waits_for_file "$2" 3 /tmp/mounted/model.bin "$3"
}

reading_on overlayfs read overlay
long reading_on xfs read xfs
long reading_on xfs-direct direct xfs
long reading_on fuse read fuse
long reading_on fuse-direct direct fuse
long reading_on nfs read nfs
long reading_on nfs-direct direct nfs

# KIND MIB HOW CAUSE MAPPING
works_on_buffer() {
	measures "$4" .wall_ns .wall_ns ".via == \"cpu\" and .faults == 0"
	expect_report 'only_stall | .causes[0]
		| must(.cause == $cause and .mapping == $mapping and in_buffer($truth); "\(.)") | true' \
		--arg cause "$4" --arg mapping "$5"
}

whole_buffer() {
	counted_scenario "$1" trace_trial works_on_buffer "$2" "$3" touch "$4" "${5:-[anon]}"
}

whole_buffer unmap munmap 8 unmap
whole_buffer unmap-shared munmap-shared 8 unmap '/dev/zero (deleted)'
whole_buffer unmap-dontneed dontneed 8 unmap
long whole_buffer unmap-mremap mremap 8 unmap
long whole_buffer unmap-brk brk 8 unmap '[heap]'

# The control's fork rightly holds up the other thread, whose memory it makes copy-on-write.
names_forked_buffer() {
	control_is_free fork .wall_ns
	expect_report '.stalls = stalls_between($truth.begin_ns; infinite) | only_stall | .causes[0]
		| must(.cause == "fork" and .tid == $truth.tid and .link == "staging" and .faults == 0
			and in_buffer($truth) and .length == $truth.length; "\(.)")
		| "measured: \(.ns | share_of($truth.wall_ns; 80))"'
}
counted_scenario fork-pinned trace_trial names_forked_buffer fork-pinned 8 touch
long counted_scenario fork trace_trial names_forked_buffer fork 256 touch

# KIND MIB HOW CAUSE BYTES [CAUSE...]: the driver's work has that cause, for that many bytes, and
# otherwise only the further causes.
drives() {
	control_is_free "$4" .wall_ns
	expect_report 'only_stall | .causes | map(select(.cause != "device-map" and .cause != "unmap"))
		| must(map(.cause) - $others | unique == [$cause]; "wrong causes: \(.)")
		| must(all(.via == "driver"); "not via driver: \(.)")
		| (map(select(.cause == $cause)) | must(sum(.bytes // 0) == $bytes; "not \($bytes) bytes: \(.)")
			| sum(.ns)) as $own
		| "measured: \(sum(.ns) | share_of($truth.wall_ns; 80)), \($own | ms) ms \($cause)"' \
		--arg cause "$4" --argjson bytes "$5" --argjson others "$(jq -nc '$ARGS.positional' --args "${@:6}")"
}

counted_scenario buffer-vgem trace_trial drives vgem-new 8 touch buffer-alloc $((8 << 20))
counted_scenario buffer-virtio-gpu trace_trial drives virtio-gpu-new 8 touch buffer-alloc $((8 << 20))

# It stays loaded, since unloading leaves its interrupt handler behind.
trace_on_qxl() {
	modprobe qxl
	change_setting /sys/module/ttm/parameters/pages_limit 262144
	trace_trial "$@"
}

on_qxl() {
	counted_scenario "$1" trace_on_qxl drives "$1" 4 touch "${@:2}"
}

on_qxl ttm-new buffer-alloc 0
on_qxl ttm-evict buffer-move 0 buffer-alloc
on_qxl ttm-full swap-out $((4 << 20)) buffer-alloc

counted_scenario ttm-swapped trace_on_qxl comes_from_swap ttm-swapped 4 touch '.via == "driver"'
