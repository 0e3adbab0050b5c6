# SPDX-License-Identifier: GPL-2.0
# What tests/guest/merge runs in a guest.
.PHONY: merge-programs
merge-programs: tools build/tests/bin/workload build/tests/bin/set_clock
