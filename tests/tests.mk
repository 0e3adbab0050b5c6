# SPDX-License-Identifier: GPL-2.0
# The demo, the tests, and what they build.
export HFK_CACHE

WORKLOADS := tests/guest/workloads
WORKLOAD_COMMON := $(WORKLOADS)/common/common.c $(WORKLOADS)/common/buffers.c
SCHEDULED_PROGRAMS := $(addprefix build/tests/bin/, queues driver_cases mixed neighbours)
GUEST_PROGRAMS := $(addprefix build/tests/bin/, upload workload device_checks) $(SCHEDULED_PROGRAMS)

.PHONY: demo demo-native check test lint test-kernel test-fuzz test-field test-amdgpu test-full format
.PHONY: guest-programs guest-modules test-driver other-schedulers

demo:
	tests/rig/demo

demo-native:
	tests/rig/demo-native

check test lint:
	tests/run $@

test-kernel test-fuzz test-field test-amdgpu test-full:
	tests/run $(@:test-%=%)

format:
	git ls-files -zco --exclude-standard '*.[ch]' | xargs -0 clang-format -i

guest-programs: tools $(GUEST_PROGRAMS)

guest-modules: module test-driver $(if $(filter 6.12.%,$(KVER)),other-schedulers)

test-driver: headers
	$(call kbuild,$(MODULE_DIR)-driver,$(wildcard tests/guest/modules/driver/*))

other-schedulers: headers
	tests/guest/modules/scheduler/build $(KDIR) build/schedulers/$(KVER)

build/tests/bin/upload: WORKLOAD_LIBS := -lEGL -lGLESv2 -lgbm
build/tests/bin/workload build/tests/bin/device_checks: $(WORKLOADS)/common/gpu.c
$(SCHEDULED_PROGRAMS): $(WORKLOADS)/common/gpu.c $(WORKLOADS)/common/scheduled.c
build/tests/bin/mixed: $(WORKLOADS)/common/helper_processes.c

vpath %.c $(addprefix $(WORKLOADS)/,. device shapes tools trials)

build/tests/bin/%: %.c $(WORKLOAD_COMMON) tests/guest/modules/driver/timergpu.h \
		$(wildcard $(WORKLOADS)/common/*.h include/uapi/*.h)
	echo '  CC      $<'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) $(filter %.c,$^) -pthread $(WORKLOAD_LIBS) -o $@

include $(wildcard tests/*/*.mk tests/*/*/*.mk)
