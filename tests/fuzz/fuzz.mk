# SPDX-License-Identifier: GPL-2.0
# A libFuzzer program for each tests/fuzz/fuzz_NAME.c, with an instrumented copy of the library.
FUZZ_PROGRAMS := $(patsubst %.c,build/%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZ_SHARED := $(patsubst %.c,build/libfuzzer/%.o,$(LIB_SOURCES) tests/fuzz/fuzz.c)
FUZZ_OBJECTS := $(FUZZ_SHARED) $(FUZZ_PROGRAMS:build/%=build/libfuzzer/%.o)

.PHONY: fuzz fuzz-programs
fuzz:
	tests/support/install-packages fuzz
	tests/fuzz/run long

fuzz-programs: tools $(FUZZ_PROGRAMS) build/tests/fuzz/seed build/tests/bin/generate

$(FUZZ_OBJECTS): build/libfuzzer/%.o: %.c build/options
	echo '  CC      $< (for fuzzing)'
	mkdir -p $(@D)
	clang $(HFK_CPPFLAGS) -Ilib -std=gnu11 $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZ_PROGRAMS): build/%: build/libfuzzer/%.o $(FUZZ_SHARED)
	mkdir -p $(@D)
	clang $(FUZZ_FLAGS) $^ $(LIB_LIBS) -o $@

build/tests/fuzz/seed: tests/fuzz/seed.c $(LIB_OBJECTS)
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) -Ilib $(HFK_CFLAGS) $(CFLAGS) $^ $(LIB_LIBS) -o $@

-include $(FUZZ_OBJECTS:.o=.d)
