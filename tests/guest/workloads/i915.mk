# SPDX-License-Identifier: GPL-2.0
# i915 on its mock engines. It takes a minute to build, so only the long scenarios have it.

.PHONY: mock-i915
guest-programs: build/tests/bin/i915_batches
guest-modules: $(if $(HFK_FULL),$(if $(filter 6.1.%,$(KVER)),mock-i915))

mock-i915: headers
	tests/guest/modules/i915/build $(KDIR) $(MODULE_DIR)-i915
