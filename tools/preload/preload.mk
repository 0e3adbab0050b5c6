# SPDX-License-Identifier: GPL-2.0
# libhfk-preload.so. hfkread finds it at ../lib/hfk from its own folder, here and once installed.
PRELOAD := build/lib/hfk/libhfk-preload.so
PRELOAD_SOURCES := $(wildcard tools/preload/*.c) tools/preload/stubs.S \
	lib/event/runtimes.c lib/record/presence.c
PRELOAD_OBJECTS := $(PRELOAD_SOURCES:%=build/preload/%.o)
# It must load under an old C library, and call no function that a sanitizer may not have set up.
PRELOAD_FLAGS := -Ilib -fPIC -fvisibility=hidden -ftls-model=initial-exec \
	-fno-tree-loop-distribute-patterns -U_FORTIFY_SOURCE -fno-lto
ifneq ($(findstring clang,$(CC)),)
PRELOAD_FLAGS := $(filter-out -fno-tree-%,$(PRELOAD_FLAGS))
endif

tools: $(PRELOAD)

$(PRELOAD_OBJECTS): build/preload/%.o: % build/options
	echo '  CC      $< (preload)'
	mkdir -p $(@D)
	$(COMPILE) $(PRELOAD_FLAGS) -c $< -o $@

$(PRELOAD): $(PRELOAD_OBJECTS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F),-z,now,-z,nodelete,--no-undefined \
		$^ -o $@

install-tools: install-preload

.PHONY: install-preload
install-preload: $(PRELOAD)
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/lib/hfk' $(PRELOAD) tools/python/hfk.py

-include $(PRELOAD_OBJECTS:.o=.d)
