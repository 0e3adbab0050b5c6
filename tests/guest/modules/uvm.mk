# SPDX-License-Identifier: GPL-2.0
# The stand-in for NVIDIA's unified memory driver.

.PHONY: uvm-stand-in
guest-modules: uvm-stand-in

uvm-stand-in: headers
	$(call kbuild,$(MODULE_DIR)-uvm,$(wildcard tests/guest/modules/uvm/*))
