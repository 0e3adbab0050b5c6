# SPDX-License-Identifier: GPL-2.0
# The model of a Vega 10, and the workloads that run on it.

VEGA = $(shell tests/vega/fetch)

.PHONY: vega-programs
vega-programs: tools $(addprefix build/tests/bin/, vega on_amdgpu hold_perf) build/tests/firmware

build/tests/bin/vega: $(wildcard tests/vega/*.[ch])
	echo '  CC      tests/vega'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) -isystem $(VEGA)/include $(HFK_CFLAGS) $(CFLAGS) $(filter %.c,$^) -o $@

# The guest may not see the cache.
build/tests/firmware:
	mkdir -p $(@D)
	cp -r $(VEGA)/firmware $@

vpath on_amdgpu.c $(WORKLOADS)/amdgpu

build/tests/bin/on_amdgpu: $(wildcard $(WORKLOADS)/amdgpu/*.[ch]) \
	$(addprefix $(WORKLOADS)/trials/, counters.c pressure.c)
build/tests/bin/on_amdgpu: WORKLOAD_LIBS = -isystem $(VEGA)/include -isystem /usr/include/libdrm \
	-ldrm_amdgpu -ldrm -ldl
