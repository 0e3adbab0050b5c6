# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian's own GPU and NIC drivers load without hardware, so every hook can be attached to them
# and their tracepoints can be fired. Loading takes long, so one scenario does it all.

TRACING=/sys/kernel/tracing

# WHICH: "copies" of tests/guest/modules/unpack-drivers, or the "originals". Sets $loaded to the modules that
# were not there before, the last first.
load_real_drivers() {
	local folder module
	folder=$TOP/build/drivers/$(uname -r)
	loaded=()
	while read -r module; do
		[ ! -d "/sys/module/$module" ] || continue
		if [ "$1" = copies ]; then
			insmod "$folder/$module.ko"
		else
			modprobe "$module"
		fi
		loaded=("$module" "${loaded[@]}")
	done <"$folder/order"
}

# DRIVER...: the rows of fired-events.txt, as MODULE SYSTEM:EVENT.
fired_events() {
	local module event
	while read -r module event _; do
		[[ " $* " != *" $module "* ]] || echo "$module $event"
	done <"$TOP/tests/guest/scenarios/fired-events.txt"
}

# DRIVER...: leaves what ftrace saw in ftrace.txt.
fire_tracepoints() {
	local module event
	mountpoint -q $TRACING || mount -t tracefs tracefs $TRACING
	fired_events "$@" >fired.txt
	while read -r module event; do
		echo "$event"
	done <fired.txt >$TRACING/set_event
	cut -d ' ' -f 1 fired.txt | sort -u | while read -r module; do
		insmod "$MODULES-tracepoints/fire_$module.ko"
		rmmod "fire_$module"
	done
	cat $TRACING/trace >ftrace.txt
	echo >$TRACING/set_event
}

# SERIES WHICH
attach_to_real_drivers() {
	local loaded recorder
	hfkread record -o capture.hfk -p 1 2>recorder.err &
	recorder=$!
	defer kill $recorder
	await grep -qs recording recorder.err
	load_real_drivers "$2"
	# Hooks attach from a worker. Doctor waits for that, so none of the events is missed.
	hfkread doctor >loaded-after.txt
	# The modules that fire them are written for the drivers' headers of 6.x.
	[ "$1" = newest ] || fire_tracepoints "${loaded[@]}"
	kill -INT $recorder
	wait $recorder

	rmmod hfkmod
	insmod "$MODULES/hfkmod.ko"
	hfkread doctor >loaded-before.txt
	# hfkmod holds none of them now.
	rmmod "${loaded[@]}"
}

# FILE.c...: the names in those tables of kmod/hooks/drivers.
hook_names() {
	(cd "$TOP/kmod/hooks/drivers" && cat "$@") | tr -s '\n\t' ' ' |
		grep -oP 'HFK_HOOK_(EVENT|ENTRY|CALL), "\K\w+' | sort
}

# SERIES
expected_absent() {
	sed -nE "s/#.*//; s/^(.* )?${1//./\\.}( .*)?: //p" "$TOP/tests/guest/scenarios/absent-hooks.txt" |
		xargs -n 1 | sort
}

# FILE STATE: the hooks that doctor lists so.
listed_as() {
	sed '1,/^Driver /d' "$1" | awk -v state="^($2)$" '$1 ~ state { print $2 }' | sort
}

# SERIES
every_hook_attaches() {
	local tables=(scheduler.c amdgpu.c i915.c nouveau.c mlx5.c) listing drivers
	[ "$1" = 6.1 ] || tables+=(xe.c)
	for listing in loaded-after.txt loaded-before.txt; do
		echo "$listing: the hooks that are missing from it, and then those whose absence differs"
		comm -23 <(hook_names "${tables[@]}") <(listed_as $listing 'attaches|absent') | diff /dev/null -
		diff <(expected_absent "$1") <(listed_as $listing absent)
	done
	echo "measured: $(listed_as loaded-before.txt attaches | wc -l) hooks attach," \
		"$(expected_absent "$1" | wc -l) are absent as listed"
	[ "$1" != newest ] || return 0
	hfkread events capture.hfk >events.txt
	mapfile -t drivers < <(cut -d ' ' -f 1 fired.txt)
	"$TOP/tests/guest/scenarios/compare_fields.py" "$TOP/tests/guest/scenarios/fired-events.txt" events.txt \
		ftrace.txt "${drivers[@]}"
	lists_device_events
}

lifecycle_scenario real-drivers attach_to_real_drivers every_hook_attaches "${series:?}" copies
long lifecycle_scenario real-drivers-untouched attach_to_real_drivers every_hook_attaches \
	"$series" originals
