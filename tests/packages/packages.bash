# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016,SC2154 # "run" sets $work
# The packages' life in a clean Debian 12, under systemd.
# shellcheck source=tests/packages/job.bash
. "$TOP/tests/packages/job.bash"
# shellcheck source=tests/guest/scenarios/monitor.bash
. "$TOP/tests/guest/scenarios/monitor.bash"

# Has DKMS take what it has built on the host.
OVERRIDE=/etc/dkms/hfk.conf
skip_compiling() {
	mkdir -p /etc/dkms
	cat >$OVERRIDE <<-END
		MAKE[0]="cp $work/dkms/hfkmod-\$PACKAGE_VERSION.ko hfkmod.ko"
		CLEAN=true
	END
}

apt_get() {
	DEBIAN_FRONTEND=noninteractive apt-get -y -o Dpkg::Use-Pty=0 "$@"
}

note_state() {
	dkms status >dkms.txt
	systemctl show hfk-monitor -p ActiveState -p MainPID -p NRestarts -p UnitFileState >service.txt
}

install_old() {
	skip_compiling
	apt_get install "$work/$OLD"/{hfk,hfk-dkms,libhfk0,libhfk-dev}_*.deb
	attempt loaded test -d /sys/module/hfkmod
	# As on the first boot of an image.
	systemctl preset hfk-monitor
	note_state
	modprobe hfkmod
	await systemctl -q is-active dev-hfk.device
	hfkread run -o capture.hfk -- sh -c 'exec upload swap >truth.json' >report.txt
}

is_off_and_works() {
	expect_status loaded 1
	expect_text dkms.txt "^hfk/$OLD, [^ ]* [^ ]* installed \$"
	expect_text service.txt 'ActiveState=inactive UnitFileState=disabled'
	expect_text report.txt '^Host paging cost upload .* back from swap .* inside glTexSubImage2D'
	expect_report 'only_stall | matches($truths[5]; "swap-in"; "call"; "cpu"; 50)'
}
step deb-install install_old is_off_and_works

run_packaged_example() {
	run_example /usr/share/doc/hfk/Documentation/reference/library.md
}

packaged_example_reports() {
	example_reports /lib/x86_64-linux-gnu
}
step deb-library run_packaged_example packaged_example_reports

as_gpu_user() {
	setpriv --reuid=nobody --regid=nogroup --groups=video,render "$@"
}

# RELEASE. Until it listens, scraping ends the shell.
is_serving() (
	has_metric "hfk_build_info{version=\"$1\"" 2>/dev/null
)

start_service() {
	defer sh -c 'journalctl -u hfk-monitor -o cat >journal.txt'
	systemctl "$@" hfk-monitor
	await is_serving "$OLD"
}

# Its latest capture, once it has saved one.
fetch_capture() {
	await has_metric 'hfk_captures_total{result="saved"} 1'
	cp "$(find /var/lib/hfk/ -name '*.hfk' | sort | tail -n 1)" capture.hfk
}

# Another user's process holds the GPU already, and the module is not loaded.
enable_service() {
	local holder
	modprobe -r hfkmod
	mkfifo -m 666 /tmp/cue
	as_gpu_user workload on-cue swap 4 <>/tmp/cue >truth.json 2>ready &
	holder=$!
	await test -s ready
	start_service enable --now
	cp "/proc/$(systemctl show hfk-monitor -P MainPID)/status" status.txt
	echo >/tmp/cue
	wait $holder
	fetch_capture
	systemd-analyze verify --man=no hfk-monitor.service >verify.txt 2>&1
	systemd-analyze security hfk-monitor.service >security.txt
	note_state
}

service_saves_the_stall() {
	expect_text service.txt 'NRestarts=0 ActiveState=active UnitFileState=enabled'
	expect_text status.txt 'Uid:.6[0-9]{4}.* CapPrm:.0+ .*NoNewPrivs:.1.Seccomp:.2'
	expect_text metrics.txt 'hfk_jobs_total\{process="workload",cgroup="/system.slice/rig.service"\}'
	[ "$(grep -c '^hfk_source_attached.* 0$' metrics.txt)" = 0 ]
	expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 50)'
	diff /dev/null verify.txt
	expect_text security.txt 'Overall exposure level for hfk-monitor.service: [0-3]\.'
	echo "measured: exposure $(grep -oP 'level for .*: \K[0-9.]+' security.txt)"
}
step service enable_service service_saves_the_stall

# The hardening could hide a runtime in a private home, or a driver that is loaded later.
come_after_service() {
	systemctl stop hfk-monitor
	rmmod timergpu gpu_sched
	mkdir /etc/systemd/system/hfk-monitor.service.d
	defer rm -r /etc/systemd/system/hfk-monitor.service.d
	# The manual's step that brings breakpoints back.
	printf '%s\n' '[Service]' {AmbientCapabilities,CapabilityBoundingSet}=CAP_SYS_ADMIN \
		'Environment="HFK_OPTIONS=--before 1min --after 0 --calls auto"' \
		>/etc/systemd/system/hfk-monitor.service.d/override.conf
	systemctl daemon-reload
	start_service start
	insmod "$SCHEDULER"
	insmod "$MODULES-driver/timergpu.ko"
	install -d -m 700 -o nobody /home/private
	cp "$TOP/build/tests/runtime/libcuda.so.1" /home/private
	as_gpu_user env LD_LIBRARY_PATH=/home/private compute opens-gpu untouched
	queues burst >/dev/null
	systemctl kill -s USR1 hfk-monitor
	fetch_capture
}

service_sees_them() {
	expect_text metrics.txt 'hfk_job_latency_seconds_count\{driver="cuda",ring="cuMemcpyHtoD_v2"[^ ]* 1 '
	expect_report 'any(.rings[]; .queue_ns != null)'
}
step service-reach come_after_service service_sees_them

# The module that is loaded is still the old one.
upgrade() {
	apt_get install "$work/$NEW"/{hfk,hfk-dkms,libhfk0,libhfk-dev}_*.deb
	await is_serving "$NEW"
	note_state
	run_main_job
}

is_upgraded() {
	expect_text dkms.txt "^hfk/$NEW, [^ ]* [^ ]* installed \$"
	expect_text service.txt 'NRestarts=0 ActiveState=active UnitFileState=enabled'
	found_the_stall "$OLD" "$NEW"
}
step deb-upgrade upgrade is_upgraded

reload() {
	systemctl stop hfk-monitor
	systemctl show hfk-monitor -P Result >result.txt
	modprobe -r hfkmod
	systemctl start hfk-monitor
	await test -c /dev/hfk
	run_main_job
}

is_reloaded() {
	expect_text result.txt '^success'
	found_the_stall
}
step deb-reload reload is_reloaded

note_remains() {
	rmmod hfkmod
	attempt modprobe modprobe hfkmod
	find /etc /usr/{bin,include,lib,lib64,share,src} /var/{cache,lib} -name linux-headers-\* -prune \
		-o -iname '*hfk*' ! -path $OVERRIDE -print >remains.txt
	note_state
}

purge() {
	apt_get purge hfk hfk-dkms libhfk0 libhfk-dev
	note_remains
}

nothing_remains() {
	expect_text modprobe.err 'hfkmod not found'
	expect_text service.txt 'MainPID=0'
	diff /dev/null dkms.txt
	diff /dev/null remains.txt
}
step deb-purge purge nothing_remains

# rpm knows nothing of what dpkg has installed, which is all that these depend on.
run_rpm() {
	rpm --force-debian --nodeps "$@"
}

install_rpms() {
	apt_get install rpm
	run_rpm --install "$work/$OLD"/hfk-{"$OLD"-*."$(uname -m)",dkms-*}.rpm
	run_rpm --upgrade "$work/$NEW"/hfk-{"$NEW"-*."$(uname -m)",dkms-*}.rpm
	note_state
	run_main_job
}

rpms_work() {
	expect_text dkms.txt "^hfk/$NEW, [^ ]* [^ ]* installed \$"
	expect_text service.txt 'ActiveState=inactive UnitFileState=disabled'
	found_the_stall
}
step rpm-upgrade install_rpms rpms_work

erase_rpms() {
	run_rpm --erase hfk hfk-dkms
	note_remains
}
step rpm-erase erase_rpms nothing_remains
