# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2016
# What each way to install must achieve.

# In the guest, with the hfkread on the path.
run_main_job() {
	modprobe hfkmod
	cat /sys/module/hfkmod/version >versions.txt
	hfkread --version >>versions.txt
	hfkread run --backend module -o capture.hfk -- workload staging swap 4 >report.txt
	grep '^{' report.txt >truth.json
}

# [MODULE'S RELEASE [COMMAND'S]]
found_the_stall() {
	expect_text versions.txt "^${1:-$NEW} hfkread ${2:-${1:-$NEW}} \$"
	expect_text report.txt 'Host paging cost .* read 4 MiB back from swap'
	expect_report 'only_stall | matches($truth; "swap-in"; "staging"; "cpu"; 50)'
}

run_example() {
	sed -n '/^```c$/,/^```$/{/^```/d;p}' "$1" >example.c
	# shellcheck disable=SC2046 # they are several words
	cc -Wall -Werror example.c $(pkg-config --cflags --libs hfk) -o example
	ldd example >libraries.txt
	./example <"$TOP/tests/data/v1-upload.hfk" >report.txt
}

# FOLDER: of the library.
example_reports() {
	expect_text libraries.txt "libhfk.so.0 => $1/libhfk.so.0"
	hfkread report "$TOP/tests/data/v1-upload.hfk" | cmp - report.txt
}
