# SPDX-License-Identifier: GPL-2.0
# The stand-ins for amdgpu and nouveau, and the program that uses them.

.PHONY: gpu-stand-ins
guest-modules: $(if $(filter 6.%,$(KVER)),gpu-stand-ins)
guest-programs: build/tests/bin/on_stand_ins

build/tests/bin/on_stand_ins: tests/guest/modules/stand_ins/ioctls.h

gpu-stand-ins: headers
	$(call kbuild,$(MODULE_DIR)-stand-ins,$(wildcard tests/guest/modules/stand_ins/*))

# The other builds of amdgpu, for "make test-full".
guest-modules: $(if $(HFK_FULL),$(if $(filter 6.%,$(KVER)),gpu-stand-ins-1 gpu-stand-ins-3))

gpu-stand-ins-%: export EVICT_ARGUMENTS = $*
gpu-stand-ins-%: headers
	$(call kbuild,$(MODULE_DIR)-stand-ins-$*,$(wildcard tests/guest/modules/stand_ins/*))
