# SPDX-License-Identifier: GPL-2.0
# A program for each tests/unit/LAYER/test_NAME.c, linked with a sanitized copy of the library.
UNIT_PROGRAMS := $(patsubst %.c,build/%,$(wildcard tests/unit/*/test_*.c))
# Line tables are all that a sanitizer's report needs, and full debug data is slow to compile.
UNIT_FLAGS := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_HELPERS := $(wildcard tests/unit/support/*.c)
UNIT_SHARED := $(patsubst %.c,build/asan/%.o,$(LIB_SOURCES) $(UNIT_HELPERS))
UNIT_OBJECTS := $(UNIT_SHARED) $(UNIT_PROGRAMS:build/%=build/asan/%.o)
UNIT_LIBRARY := build/asan/libunit.so

.PHONY: unit-programs
unit-programs: $(UNIT_PROGRAMS)

# Every cmocka test takes a state, and few need it.
build/asan/tests/%.o: UNIT_WARNINGS := -Wno-unused-parameter

$(UNIT_OBJECTS): build/asan/%.o: %.c build/options
	echo '  CC      $< (sanitized)'
	mkdir -p $(@D)
	$(COMPILE) -Ilib -Itests/unit -fPIC -fno-semantic-interposition $(UNIT_FLAGS) \
		$(UNIT_WARNINGS) -c $< -o $@

# Shared, so that it is linked once and not into each program.
$(UNIT_LIBRARY): $(UNIT_SHARED)
	$(CC) $(UNIT_FLAGS) $(LDFLAGS) -shared -Wl,-soname,$(@F) $^ -lcmocka $(LIB_LIBS) -o $@

$(UNIT_PROGRAMS): build/%: build/asan/%.o $(UNIT_LIBRARY)
	mkdir -p $(@D)
	$(CC) $(UNIT_FLAGS) $(LDFLAGS) -Wl,-rpath,'$$ORIGIN/../../../asan' $^ -lcmocka $(LIB_LIBS) -o $@

-include $(UNIT_OBJECTS:.o=.d)
