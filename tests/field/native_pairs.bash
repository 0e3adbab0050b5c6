# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The pairs that are whole programs. Each function takes "healthy" or "sick", and records into
# $name.hfk. The program is timed from a line of its output until another, or until it exits.

now_ns() {
	echo "${EPOCHREALTIME/./}000"
}

# FIRST_LINE LINES COMMAND...: runs COMMAND as the first line comes, and times so many more lines,
# or all of them if that is 0.
time_output() {
	local line begin left=$2
	while read -r line && [[ ! $line =~ $1 ]]; do
		echo "$line"
	done
	begin=$(now_ns)
	"${@:3}" &
	while read -r line && ((--left)); do
		:
	done
	echo $(($(now_ns) - begin)) >"$name.ns"
	wait $!
}

# shellcheck disable=SC2016 # for the inner shell
in_cgroup=(sh -c 'echo $$ >/sys/fs/cgroup/field/cgroup.procs && exec stdbuf -oL "$@"' -)

# Its libraries stay cached, since this script's cgroup was the first to read them.
reclaim_if() {
	[ "$1" = healthy ] || echo 1G 2>/dev/null >/sys/fs/cgroup/field/memory.reclaim || true
}

limit_if() {
	[ "$1" = sick ] || return 0
	echo 3M >/sys/fs/cgroup/field/memory.high
	sleep 4
	echo max >/sys/fs/cgroup/field/memory.high
}

# The first scene only loads the program. What it pages as it exits delays no frame.
glmark2() {
	hfkread record -o "$name.hfk" -- "${in_cgroup[@]}" glmark2-es2-drm --off-screen -s 320x240 \
		-b buffer:nframes=5 -b buffer:nframes=40:update-method=subdata |
		(time_output '^\[buffer\]' 1 "$@" && cat)
}

pair_glmark2_reclaimed() {
	glmark2 reclaim_if "$1"
}

pair_glmark2_limited() {
	glmark2 limit_if "$1"
}

reclaim_later_if() {
	sleep 0.5
	reclaim_if "$1"
}

# It stops at any input, so it gets a pipe that stays open. Its last line has its own time. More
# frames would vary by as much as the paging costs.
pair_kmscube_reclaimed() {
	hfkread record -o "$name.hfk" -- "${in_cgroup[@]}" kmscube -c 60 <>/tmp/silence |
		tee /tmp/output | time_output '^OpenGL ES' 0 reclaim_later_if "$1"
	awk '/^Rendered/ { ns = $5 * 1e9 } END { printf "%.0f\n", ns }' /tmp/output >"$name.ns"
}

pair_mpv_cold() {
	local film=/run/hfk/disk/film.y4m frame
	if [ ! -f $film ]; then
		echo 'YUV4MPEG2 W1280 H720 F24:1 Ip A1:1 C420jpeg' >$film
		for ((frame = 0; frame < 48; frame++)); do
			echo FRAME
			head -c $((1280 * 720 * 3 / 2)) /dev/zero
		done >>$film
		sync $film
	fi
	cat $film >/dev/null
	[ "$1" = healthy ] || dd if=$film iflag=nocache count=0 status=none
	hfkread record -o "$name.hfk" -- mpv --no-config --no-audio --vo=gpu --gpu-context=drm \
		--gpu-sw --profile=sw-fast --gpu-dumb-mode=yes --framedrop=no --load-scripts=no --osc=no \
		--ytdl=no --load-stats-overlay=no --load-osd-console=no --load-auto-profiles=no \
		--quiet --term-playing-msg=PLAYING $film | time_output PLAYING 0 true
}

# STATE [OPTION]: the client prints three lines for each frame that the compositor asks it for.
compositor() {
	local -x XDG_RUNTIME_DIR=/tmp WAYLAND_DISPLAY=field
	local weston recorder client drain
	weston --backend=headless-backend.so --use-gl --shell=fullscreen-shell.so -S field --no-config &
	weston=$!
	await test -S /tmp/field
	exec 3< <(exec "${in_cgroup[@]}" weston-simple-damage --verbose --width=1000 --height=600)
	client=$!
	head -n 20 <&3 >/dev/null
	cat <&3 >/dev/null &
	drain=$!
	rm -f record.err
	hfkread record -o "$name.hfk" "${@:2}" 2>record.err 3<&- &
	recorder=$!
	await grep -qs recording record.err
	kill $drain
	time_output . 240 reclaim_later_if "$1" <&3
	kill -INT $recorder
	wait $recorder
	kill $client $weston
	wait $weston || true
	exec 3<&-
}

pair_weston_client() {
	compositor "$1"
}

pair_weston_client_all() {
	compositor "$1" --all
}

# RUNS PAIR
run_native_pair() {
	local function=pair_${2//-/_} number state name=/tmp/first
	mkdir "$2"
	# The first run reads the program's files, and outside the cgroup that is reclaimed from.
	(in_cgroup=(stdbuf -oL) && "$function" healthy)
	for ((number = 0; number < $1; number++)); do
		for state in healthy sick; do
			name=$2/$state-$number
			"$function" $state
		done
	done
}
