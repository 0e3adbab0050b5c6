# SPDX-License-Identifier: GPL-2.0
guest-programs: build/tests/bin/contended
build/tests/bin/contended: $(WORKLOADS)/common/gpu.c $(WORKLOADS)/common/scheduled.c
