# SPDX-License-Identifier: GPL-2.0
# The benchmark, which Documentation/reference/figures.md describes. It is not a test.
BENCH_PROGRAMS := $(addprefix build/bench/bin/, busy loop uploads)

.PHONY: bench bench-programs

bench:
	tests/bench/run

bench-programs: tools build/tests/runtime/libcuda.so.1 $(BENCH_PROGRAMS) build/bench/profile.so build/bench/bin/ring

build/bench/bin/loop: $(WORKLOADS)/common/gpu.c
build/bench/bin/uploads: $(WORKLOADS)/common/gl.c
build/bench/bin/uploads: WORKLOAD_LIBS := -lEGL -lGLESv2 -lgbm

# At fixed addresses, so that a profile can tell them from hfkread.
$(BENCH_PROGRAMS): build/bench/bin/%: tests/bench/%.c tests/bench/instructions.c \
		$(WORKLOAD_COMMON) $(wildcard tests/bench/*.h $(WORKLOADS)/common/*.h)
	echo '  CC      $<'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -no-pie $(filter %.c,$^) -pthread \
		$(WORKLOAD_LIBS) -o $@

build/bench/profile.so: tests/bench/profile.c $(wildcard tests/bench/*.h)
	echo '  LD      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -shared -fPIC $< -o $@

# The module's ring in user space, which is a unit test too.
RING_HARNESS := tests/bench/ring/harness

build/bench/bin/ring: tests/bench/ring/main.c $(RING_HARNESS).c $(LIB_OBJECTS) \
		$(wildcard kmod/core/ring.[ch] tests/bench/ring/*.h)
	echo '  CC      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) -Ilib $(HFK_CFLAGS) $(CFLAGS) $(filter tests/%.c %.o,$^) $(LIB_LIBS) -o $@

build/tests/unit/record/test_native_ring: build/asan/$(RING_HARNESS).o

build/asan/$(RING_HARNESS).o: $(RING_HARNESS).c build/options
	echo '  CC      $< (sanitized)'
	mkdir -p $(@D)
	$(COMPILE) -Ilib $(UNIT_FLAGS) -c $< -o $@

-include build/asan/$(RING_HARNESS).d
