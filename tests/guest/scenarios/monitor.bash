# SPDX-License-Identifier: GPL-2.0
# A monitor in the guest.

# Its page, from its default port, into metrics.txt.
scrape() {
	local socket
	exec {socket}<>/dev/tcp/127.0.0.1/9471
	printf 'GET /metrics HTTP/1.0\r\nAccept: application/openmetrics-text\r\n\r\n' >&"$socket"
	sed '1,/^\r$/d' <&"$socket" >metrics.txt
	exec {socket}<&-
}

has_metric() {
	scrape
	grep -q "^$1" metrics.txt
}

# COMMAND...: sets $monitor, and keeps its status as it begins to serve.
start_monitor() {
	busybox ip link set lo up
	"$@" 2>monitor.err &
	monitor=$!
	defer kill "$monitor"
	await grep -qs serving monitor.err
	cp "/proc/$monitor/status" status.txt
}

stop_monitor() {
	kill "$monitor"
	wait "$monitor"
}

expect_capabilities() {
	[ "$(grep -cE "^Cap(Prm|Eff|Bnd):.0*$1\$" status.txt)" = 3 ]
	grep -qE '^NoNewPrivs:.1' status.txt
}
