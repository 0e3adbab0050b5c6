# SPDX-License-Identifier: GPL-2.0
# The workload of remedies.sh.

guest-programs: build/tests/bin/patient

vpath patient.c $(WORKLOADS)/remedies

build/tests/bin/patient: $(wildcard $(WORKLOADS)/remedies/*.[ch]) \
	$(addprefix $(WORKLOADS)/, common/gpu.c common/scheduled.c trials/counters.c trials/pressure.c trials/ring.c)
build/tests/bin/patient: WORKLOAD_LIBS := -ldl
