# SPDX-License-Identifier: GPL-2.0
# The modules that disturb hfkmod, and the program that checks it.

.PHONY: stress-modules
guest-modules: stress-modules

stress-modules: headers
	$(call kbuild,$(MODULE_DIR)-stress,$(wildcard tests/guest/modules/stress/*))

build/tests/bin/device_checks: $(wildcard $(WORKLOADS)/device/*) tests/guest/modules/stress/interrupter.h

guest-programs: build/tests/bin/libother_interface.so

build/tests/bin/libother_interface.so: $(WORKLOADS)/tools/other_interface.c $(wildcard include/uapi/*.h)
	echo '  LD      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -shared -fPIC $< -o $@

# For "make test-full": the first release, where the history has it and it knew the kernel.
FIRST_RELEASE := a0ff579
ifneq ($(and $(HFK_FULL),$(filter 6.1.%-amd64 6.12.%-amd64,$(KVER))),)
ifeq ($(shell git cat-file -t $(FIRST_RELEASE) 2>/dev/null),commit)
guest-modules: first-release
endif
endif

.PHONY: first-release
first-release: build/released/Makefile
	$(MAKE) -C build/released tools module KVER=$(KVER) KDIR=$(KDIR) WERROR=

build/released/Makefile:
	mkdir -p $(@D)
	git archive $(FIRST_RELEASE) | tar -xC $(@D)
