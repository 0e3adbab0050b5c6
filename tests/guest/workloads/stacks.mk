# SPDX-License-Identifier: GPL-2.0
# The program that stacks.sh traces.
STACKS_CFLAGS := -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls

guest-programs: build/tests/bin/callers build/tests/bin/callers-rebuilt
build/tests/bin/callers build/tests/bin/callers-rebuilt: $(WORKLOADS)/common/gpu.c $(WORKLOADS)/common/scheduled.c
build/tests/bin/callers: override CFLAGS += $(STACKS_CFLAGS)

build/tests/bin/callers-rebuilt: $(WORKLOADS)/callers.c $(WORKLOAD_COMMON)
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) -g $^ -pthread -o $@
