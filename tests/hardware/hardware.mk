# SPDX-License-Identifier: GPL-2.0
# The check that runs on this machine's own GPU. It loads hfkmod here, once the user agrees.

.PHONY: test-hardware test-hardware-rootless drm-headers
test-hardware: tools module build/tests/bin/transfer
	tests/hardware/check.py $(MODULE_DIR)/hfkmod.ko build/hardware

test-hardware-rootless: tools
	mkdir -p build/hardware
	tests/hardware/bundle build/hardware/hfk-check
	cd build/hardware && ./hfk-check

guest-programs: build/tests/bin/transfer
build/tests/bin/transfer: WORKLOAD_LIBS := -ldl
build/tests/bin/transfer: | drm-headers

drm-headers:
	$(call has_headers,libdrm/drm.h) || { \
		echo 'This needs the DRM headers. On Debian: apt install libdrm-dev' >&2; exit 1; }
