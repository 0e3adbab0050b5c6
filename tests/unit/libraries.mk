# SPDX-License-Identifier: GPL-2.0
build/tests/unit/record/test_counter_sources: | build/tests/unit/record/libnvidia-ml.so.1

build/tests/unit/record/libnvidia-ml.so.1: tests/unit/support/libraries/nvml.c
	echo '  LD      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CFLAGS) $(CFLAGS) -shared -fPIC -Wl,-soname,$(@F) $< -o $@

CALLBACK_CFLAGS := -O2 -g -fomit-frame-pointer -fno-optimize-sibling-calls
CALLBACKS := build/tests/unit/elf/callbacks
build/tests/unit/elf/test_stacks: | $(patsubst %,$(CALLBACKS)/%.so,plain rebuilt nameless tableless stripped)

$(CALLBACKS)/rebuilt.so: CALLBACK_FLAGS := -DREBUILT
$(CALLBACKS)/nameless.so: CALLBACK_FLAGS := -Wl,--build-id=none
$(CALLBACKS)/tableless.so: CALLBACK_FLAGS := -fno-asynchronous-unwind-tables -fno-unwind-tables

$(CALLBACKS)/%.so: tests/unit/support/libraries/callback.c $(WORKLOADS)/common/call_site.h
	mkdir -p $(@D)
	$(CC) $(HFK_CFLAGS) $(CALLBACK_CFLAGS) -shared -fPIC -Wl,--build-id $(CALLBACK_FLAGS) $< -o $@

$(CALLBACKS)/stripped.so: $(CALLBACKS)/plain.so
	objcopy --only-keep-debug --compress-debug-sections $< $(@D)/plain.symbols
	strip $< -o $@
