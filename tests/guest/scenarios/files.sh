# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2016
# The capture file of a recording that ends badly, or that root makes in a shared folder.

# The time since boot, which is the capture's clock while nothing suspends, in ns.
note_time() {
	local seconds
	read -r seconds _ </proc/uptime
	echo "${seconds/./}0000000"
}

# Runs /bin/true again and again while the file $1 exists, and notes when each has ended.
tick() {
	while [ -e "$1" ]; do
		/bin/true
		note_time >>ticks.txt
		sleep 0.1
	done
}

has_ticked() {
	[[ -f ticks.txt && $(wc -l <ticks.txt) -ge $1 ]]
}

# HOW is killed or full.
end_recording() {
	local disk=/tmp/small recorder ticker status=0
	mkdir -p $disk
	mount -t tmpfs -o size=1M small $disk
	defer umount $disk
	touch $disk/go
	tick $disk/go &
	ticker=$!
	hfkread record -o $disk/capture.hfk -p $ticker 2>record.err &
	recorder=$!
	await grep -qs recording record.err
	note_time >began.txt
	await has_ticked $(($(wc -l <ticks.txt) + 12))
	note_time >ended.txt
	if [ "$1" = killed ]; then
		kill -KILL $recorder
	else
		cat /dev/zero >$disk/filler 2>/dev/null || true
	fi
	wait $recorder || status=$?
	echo $status >record.status
	rm $disk/go
	wait $ticker
	cp $disk/capture.hfk .
}

keeps_all_but_a_second() {
	local due=$(($(<ended.txt) - 1000000000)) ticks kept
	if [ "$1" = killed ]; then
		expect_status record 137
	else
		expect_status record 1
		expect_text record.err 'No space.*; make room'
	fi
	expect_report '.capture | .truncated and .lost == 0'
	# The first of these may have begun before the recording did.
	ticks=$(awk -v from="$(<began.txt)" -v to="$(jq .capture.end_ns report.json)" \
		'$1 > from && $1 <= to' ticks.txt | wc -l)
	kept=$(hfkread events capture.hfk | grep -c ' exec .*"true"')
	expect_report '(.capture.end_ns - $due - 1e9 | ms) as $late
		| must($ticks > 1 and $kept >= $ticks - 1; "\($kept) of the \($ticks) ticks before its end")
		| timely($late >= -1000; "the file ends \($late) ms after the mishap")
		| "measured: the file ends \($late) ms after the mishap"' \
		--argjson due $due --argjson ticks "$ticks" --argjson kept "$kept"
}
for how in killed full; do
	long_on_6_12 scenario recorder-$how end_recording keeps_all_but_a_second $how
done

record_in_shared_folder() {
	local name
	mkdir -m 1777 /tmp/common
	echo secret >/tmp/common/victim
	ln /tmp/common/victim /tmp/common/hard
	as_nobody sh -ec 'cd /tmp/common; umask 0
		ln -s victim link; ln -s absent dangling; echo old >old; mkfifo pipe'
	exec 5<>/tmp/common/pipe
	umask 0
	for name in link dangling pipe hard old; do
		attempt $name hfkread record -o /tmp/common/$name -- true
	done
	read -rt 0 -u 5 && echo 'the pipe has data' >modes.txt
	(cd /tmp/common && stat -c '%n %a %u' hard old && cat victim && ls -A) >>modes.txt
}

writes_only_its_own_file() {
	expect_refusal link 1 'symbolic link'
	expect_refusal dangling 1 'symbolic link'
	expect_refusal pipe 1 "another user's pipe"
	expect_text modes.txt '^hard 600 0 old 600 0 secret dangling hard link old pipe victim $'
}
long_on_6_12 scenario shared-folder record_in_shared_folder writes_only_its_own_file
