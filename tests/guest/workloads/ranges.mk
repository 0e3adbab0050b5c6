# SPDX-License-Identifier: GPL-2.0
# With libhfk's own sources, so that it runs from anywhere.
guest-programs: build/tests/bin/ranged
build/tests/bin/ranged: $(WORKLOADS)/common/gpu.c lib/api/range.c lib/record/presence.c lib/base/base.c
build/tests/bin/ranged: WORKLOAD_LIBS := -Ilib
