# SPDX-License-Identifier: GPL-2.0
# Debian's real drivers, and the modules that fire their tracepoints, built with their own headers.

KERNEL_SERIES = $(filter 6.1 6.12,$(word 1,$(subst ., ,$(KVER))).$(word 2,$(subst ., ,$(KVER))))

.PHONY: real-drivers tracepoint-modules
guest-modules: $(if $(IS_DEBUG_KERNEL),,$(if $(KERNEL_SERIES),real-drivers tracepoint-modules))
guest-modules: $(if $(filter $(KVER),$(file <$(HFK_CACHE)/kernels/newest/release)),real-drivers)

real-drivers:
	tests/guest/modules/unpack-drivers $(or $(KERNEL_SERIES),newest) build/drivers/$(KVER)

tracepoint-modules: export HFK_SOURCE = $(shell tests/rig/fetch-source $(KERNEL_SERIES))
tracepoint-modules: headers
	$(call kbuild,$(MODULE_DIR)-tracepoints,$(wildcard tests/guest/modules/tracepoints/*))
