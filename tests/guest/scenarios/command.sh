# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# hfkread as a user meets it, where that takes the module.

install_and_run() {
	rmmod hfkmod
	echo old >capture.hfk
	attempt unloaded hfkread run --backend module -o capture.hfk -- touch ran
	attempt doctor-unloaded hfkread doctor
	cp capture.hfk kept.txt
	modprobe -d "$INSTALLED" hfkmod
	make_cgroup tight
	echo 1M >"$CGROUP/memory.max"
	(echo $BASHPID >"$CGROUP/cgroup.procs" && exec dd if=/dev/zero of=/run/hfk/disk/spill bs=64K count=32 oflag=sync)
	rm /run/hfk/disk/spill
	change_setting /proc/sys/vm/zone_reclaim_mode 1
	attempt doctor hfkread doctor
	write_setting /proc/sys/vm/zone_reclaim_mode 0
	attempt run "$INSTALLED/usr/bin/hfkread" run --json --fail-over 50ms -- workload staging swap 4
}

installed_copy_works() {
	expect_refusal unloaded 1 'not loaded.*modprobe hfkmod'
	expect_refusal doctor-unloaded 1 'not loaded.*modprobe hfkmod'
	[ "$(<kept.txt)" = old ]
	[ ! -e ran ]
	expect_status doctor 0
	expect_text doctor.out 'vgem.*paging attaches.*fences attaches.*syncobj attaches.*Ready'
	expect_text doctor.out 'swap 512 MiB, of which .* memory pressure [0-9.]+% .* cgroup /tight has .* of 1 MiB, and has reached that limit'
	expect_text doctor.out 'WARNING: A cgroup that reaches .* WARNING: .* Set vm.zone_reclaim_mode=0'
	expect_text doctor-unloaded.out 'memory limits on 0 cgroups GPUs'
	expect_status run 3
	grep '^{' run.err >truth.json
	expect_json run.out 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
}
lifecycle_scenario install install_and_run installed_copy_works

fail_to_start() {
	share_hfkread
	mkdir -m 777 /tmp/open
	echo old >/tmp/open/old.hfk
	chmod 666 /tmp/open/old.hfk
	attempt permission as_nobody /usr/local/bin/hfkread record --backend module -o /tmp/open/old.hfk -- true
	attempt command hfkread run -o /tmp/open/old.hfk -- no-such-program
	attempt not-program hfkread run -o /tmp/open/old.hfk -- /etc/passwd
	attempt pid hfkread record -o /tmp/open/old.hfk -p 4000000
	attempt user hfkread record -o /tmp/open/old.hfk --user no-such-user -- true
	attempt too-large hfkread record -o /tmp/open/old.hfk --ring-size 256M -- true
	attempt no-folder hfkread run -o /no/such/folder.hfk -- touch ran
	attempt read-only hfkread run -o "$TOP/capture.hfk" -- touch ran
	attempt full hfkread record -o /dev/full -- touch ran
	mkfifo /tmp/unread
	attempt pipe hfkread record -o /tmp/unread -- touch ran
	attempt run-pipe hfkread run -o /tmp/unread -- touch ran
	ln -s old.hfk /tmp/open/link.hfk
	attempt link hfkread record -o /tmp/open/link.hfk -- touch ran
	[ "$(</tmp/open/old.hfk)" = old ]
	[ "$(ls -A /tmp/open)" = $'link.hfk\nold.hfk' ]
	[ -c /dev/full ]
}

each_says_why() {
	expect_refusal permission 1 'no permission.*sudo'
	expect_refusal command 1 'no-such-program: not found'
	expect_refusal not-program 1 '/etc/passwd: Permission denied'
	expect_refusal pid 1 'no process 4000000'
	expect_refusal user 1 "no user 'no-such-user'"
	expect_refusal too-large 1 'quarter of the memory'
	expect_refusal no-folder 1 'cannot write /no/such/folder.hfk'
	expect_refusal read-only 1 'Read-only'
	expect_refusal full 1 'No space'
	expect_refusal pipe 1 'nothing is reading'
	expect_refusal run-pipe 1 'regular file'
	expect_refusal link 1 'symbolic link'
	[ ! -e ran ]
}
long_on_6_12 lifecycle_scenario failed-starts fail_to_start each_says_why

end_badly() {
	attempt exit hfkread run -- sh -c 'ls /proc/$$/fd >descriptors; exit 7'
	attempt gate hfkread run --fail-over 1s -- true
	attempt killed hfkread record -o capture.hfk -- sh -c 'kill -KILL $$'
	attempt timed hfkread record -o timed.hfk -d 0.5 -- sleep 100
}

passes_status_on() {
	expect_status exit 7
	expect_text exit.out '^No GPU work was seen.*not a clean result'
	# 10 and above are the shell's own.
	[ "$(grep -cx '[3-9]' descriptors)" = 0 ]
	expect_refusal gate 1 'no job was judged'
	expect_status killed 137
	expect_report '.stalls == [] and any(.capture.blind_spots[]; test("No GPU job"))'
	expect_status timed 0
	hfkread report --json timed.hfk >timed.json
	expect_json timed.json '.capture | .end_ns - .begin_ns | . >= 0.5e9 and . < 20e9'
}
long_on_6_12 lifecycle_scenario exit-status end_badly passes_status_on

# A real Ctrl-C, typed into a terminal.
interrupt_run() {
	{
		await test -s truth.json
		printf '\003'
		await test -s run.status
	} | attempt run env --default-signal=INT script -qec \
		"exec hfkread run -o capture.hfk -- sh -c 'workload staging swap 4 >truth.json; sleep 100'" \
		/dev/null
}

reports_after_interrupt() {
	expect_status run 0
	expect_text run.out 'Host paging cost workload'
	expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
}
long_on_6_12 scenario ctrl-c interrupt_run reports_after_interrupt

# HOW is pid, holder or opener.
watch_running() {
	local recorder workload choice=()
	mkfifo /tmp/cue
	start_workload() {
		workload on-cue swap 4 <>/tmp/cue >truth.json 2>ready &
		workload=$!
		await test -s ready
	}
	[ "$1" = opener ] || start_workload
	[ "$1" != pid ] || choice=(-p "$workload")
	hfkread record -o capture.hfk "${choice[@]}" 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	[ "$1" != opener ] || start_workload
	echo >/tmp/cue
	wait "$workload"
	[ "$1" = pid ] || kill -INT $recorder
	wait $recorder
	rm /tmp/cue
}

saw_only_the_workload() {
	expect_report 'lossless | .stalls[0] | matches($truth; "swap-in"; "staging"; "cpu"; 80)'
	hfkread events capture.hfk | awk '$3 == "paging" { print $5 }' | sort -u >paged.txt
	[ "$(<paged.txt)" = '"workload"' ]
}
for how in pid holder opener; do
	scenario watch-$how watch_running saw_only_the_workload $how
done

# hfk-test, with the uid 4321.
add_sudoer() {
	rm -rf /etc/sudoers /etc/sudoers.d /etc/pam.d/sudo
	printf 'Defaults secure_path=/usr/bin, !fqdn\nhfk-test ALL=(ALL) NOPASSWD: ALL\n' >/etc/sudoers
	chmod 440 /etc/sudoers
	printf '%s required pam_permit.so\n' auth account session >/etc/pam.d/sudo
	echo 'hfk-test:x:4321:4321::/home/hfk-test:/bin/sh' >>/etc/passwd
	printf 'hfk-test:x:4321:\nhfk-gpu:x:4322:hfk-test\n' >>/etc/group
	install -d -o 4321 /home/hfk-test
}

under_sudo() {
	local hfkread=/usr/local/bin/hfkread
	share_hfkread
	add_sudoer
	(
		cd /home/hfk-test || exit
		LD_LIBRARY_PATH=/opt/lib MODEL=large setpriv --reuid=4321 --regid=4321 --clear-groups sh -ec "
			sudo $hfkread record -- sh -c 'echo \$(id -u) \$(id -G) \$HOME \$MODEL.'
			sudo -E $hfkread record -- env LD_LIBRARY_PATH=\"\$LD_LIBRARY_PATH\" \
				printenv MODEL LD_LIBRARY_PATH
			stat -c '%u %a' capture.hfk"
	) >sudo.out
	as_nobody --inh-caps=+perfmon --ambient-caps=+perfmon $hfkread doctor >perfmon.out
}

runs_as_caller() {
	expect_text sudo.out '^4321 4321 4322 /home/hfk-test \. large /opt/lib 4321 600 $'
	expect_text perfmon.out 'Ready to record'
}
long_on_6_12 lifecycle_scenario sudo under_sudo runs_as_caller
