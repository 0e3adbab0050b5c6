# SPDX-License-Identifier: GPL-2.0
build/tests/bin/brief: $(WORKLOADS)/common/gpu.c
# Under emulation, the loader would take most of its short life.
build/tests/bin/brief: WORKLOAD_LIBS := -static
