# SPDX-License-Identifier: GPL-2.0
# The workloads that page. tests.mk has the rule that builds them.

PAGING_PROGRAMS := $(addprefix build/tests/bin/, openmp trial identity gaps)

guest-programs: $(PAGING_PROGRAMS) build/tests/bin/libworkload.so build/tests/bin/contain \
	build/tests/bin/hold_perf

$(PAGING_PROGRAMS): $(WORKLOADS)/common/gpu.c
build/tests/bin/upload: $(WORKLOADS)/common/gl.c
build/tests/bin/workload: $(wildcard $(WORKLOADS)/shapes/*)
build/tests/bin/trial: $(wildcard $(WORKLOADS)/trials/*)
build/tests/bin/openmp: WORKLOAD_LIBS := -fopenmp

# For the Python workloads.
build/tests/bin/libworkload.so: $(WORKLOADS)/common/gpu.c $(WORKLOAD_COMMON) $(wildcard $(WORKLOADS)/common/*.h)
	echo '  LD      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -shared -fPIC $(filter %.c,$^) -pthread -o $@
