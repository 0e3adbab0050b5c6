# SPDX-License-Identifier: GPL-2.0
# The workloads of rdma.sh and uvm.sh.

guest-programs: build/tests/bin/verbs build/tests/bin/unified

build/tests/bin/verbs: WORKLOAD_LIBS := -libverbs
build/tests/bin/verbs: $(WORKLOADS)/common/gpu.c
build/tests/bin/unified: tests/guest/modules/uvm/stand_in.h
