# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# "make test-hardware", with the guest as the machine: Mesa on virtio-gpu, the stand-in for CUDA
# and HIP, and Soft-RoCE.

# Neither the host nor a folder of this name may show in the file.
PRIVATE=private-name

machine_settings() {
	awk '{ print $1, $3, $5 }' /proc/swaps /proc/sys/vm/swappiness
	grep -c '^hfkmod ' /proc/modules || true
}

# NAME ANSWER MODULE: as a user with sudo, in that user's own copy of what is built.
check_hardware() {
	local folder=/run/hfk/disk/$PRIVATE/$1
	attempt "$1" setpriv --reuid=4321 --regid=4321 --clear-groups \
		env HOME=/home/hfk-test LD_LIBRARY_PATH="/tmp/$PRIVATE/build/tests/runtime" \
		"/tmp/$PRIVATE/tests/hardware/check.py" "/tmp/$PRIVATE/$3" "$folder" <<<"$2"
	cp "$folder/hfk-hardware.json" "$1.json" 2>/dev/null || true
}

hand_machine_to_user() {
	add_sudoer
	install -d -o 4321 "/tmp/$PRIVATE" "/run/hfk/disk/$PRIVATE"
	defer rm -r "/tmp/$PRIVATE" "/run/hfk/disk/$PRIVATE"
	(cd "$TOP" && cp -r --parents tests/hardware build/bin build/tests/{bin/transfer,runtime} \
		"/tmp/$PRIVATE")
	cp "$MODULES/hfkmod.ko" "/tmp/$PRIVATE"
	chown -R 4321 "/tmp/$PRIVATE" /dev/dri/renderD*
	defer chown 0 /dev/dri/renderD*
	change_setting /proc/sys/kernel/hostname "$PRIVATE"
}

check_this_machine() {
	# Soft-RoCE needs it on the older kernels, and the guest loads no module by itself.
	modprobe -q crc32_generic || true
	start_soft_roce
	hand_machine_to_user
	rmmod hfkmod
	defer insmod "$MODULES/hfkmod.ko"
	machine_settings >before.txt
	check_hardware declined n hfkmod.ko
	[ ! -e "/run/hfk/disk/$PRIVATE/declined" ]
	check_hardware unloadable y none.ko
	check_hardware agreed y hfkmod.ko
	machine_settings | diff before.txt -
	[ "$(ls "/run/hfk/disk/$PRIVATE/agreed")" = hfk-hardware.json ]
	cat /proc/sys/kernel/random/boot_id >boot_id.txt
}

# The same measurements, had hfk charged nothing, the wrong cause, or too much.
notices_wrong_answers() {
	python3 -B - "$TOP/tests/hardware" <<-'EOF'
		import json, sys
		sys.path.insert(0, sys.argv[1])
		from check import judge
		warm, _, cold = json.load(open("agreed.json"))["workloads"]["cuda"]["transfers"]
		truth, causes = dict(cold["own"], memory="cold-file"), cold["hfk"]
		assert judge(truth, warm["own"], causes) == "agrees"
		for wrong in [], [dict(cause, cause="swap-in") for cause in causes], causes * 3:
		    assert judge(truth, warm["own"], wrong).startswith("DIFFERS"), wrong
	EOF
}

is_fit_to_send() {
	expect_status declined 2
	expect_text declined.out 'load .*hfkmod.ko.* Go on\? .* Nothing was loaded or run'
	expect_status unloadable 1
	expect_json unloadable.json '.workloads == {} and (.errors[0] | test("none.ko"))'
	cat agreed.out
	expect_status agreed 0
	notices_wrong_answers
	if grep -E "private-|hfk-test|/run/hfk|$(<boot_id.txt)" agreed.json unloadable.json; then
		return 1
	fi
	expect_json agreed.json 'must(any(.doctor[]; test("^Ready to record")); "\(.doctor)")
		| .workloads | with_entries(.key |= sub("renderD[0-9]+ "; "") | .key |= sub("-pci|_gpu"; ""))
		| must(.["gl vgem fences"].skipped; "software rendering was not skipped: \(.)")
		| [.["gl virtio fences", "gl virtio calls", "cuda", "hip", "verbs"].transfers[]]
		| must(length == 15 and all(.verdict == "agrees"); "\(.)")
		| "measured: \(length) transfers agree"'
}
long lifecycle_scenario hardware-check check_this_machine is_fit_to_send
