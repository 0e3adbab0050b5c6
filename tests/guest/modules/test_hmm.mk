# SPDX-License-Identifier: GPL-2.0
# The kernel's test driver for device memory, which only the newest kernel is built to have.

.PHONY: test-hmm
guest-modules: $(if $(filter $(KVER),$(file <$(HFK_CACHE)/kernels/newest/release)),test-hmm)

test-hmm: headers
	tests/guest/modules/test_hmm/build $(KDIR) $(MODULE_DIR)-test_hmm
