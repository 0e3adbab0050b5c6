# SPDX-License-Identifier: GPL-2.0
# The stand-in for NVIDIA's unified memory driver.

.PHONY: uvm-stand-in
guest-modules: uvm-stand-in

uvm-stand-in: headers
	$(call kbuild,$(MODULE_DIR)-uvm,$(wildcard tests/guest/modules/uvm/*))

# NVIDIA's own, for "make test-full".
.PHONY: real-uvm
guest-modules: $(if $(HFK_FULL),$(if $(filter 6.1.%,$(KVER)),real-uvm))
guest-programs: build/tests/bin/populate

build/tests/bin/populate: $(WORKLOADS)/common/gpu.c

real-uvm: headers
	tests/guest/modules/real_uvm/build $(KDIR) $(MODULE_DIR)-real-uvm
