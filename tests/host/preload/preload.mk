# SPDX-License-Identifier: GPL-2.0
# The programs of tests/host/preload/run.
HELPERS := build/tests/preload

.PHONY: preload-programs
preload-programs: tools $(addprefix $(HELPERS)/, witness witness-asan plugin.so interposer.so) \
	$(addprefix build/tests/bin/, compute launcher) build/tests/runtime/libamdhip64.so.6

$(HELPERS)/witness-asan: HELPER_FLAGS := -fsanitize=address
$(HELPERS)/plugin.so: HELPER_FLAGS := -shared -Lbuild/tests/runtime -l:libcuda.so.1 -Wl,-rpath,'$$ORIGIN/../runtime'
$(HELPERS)/interposer.so: HELPER_FLAGS := -shared -DINTERPOSES
$(HELPERS)/witness $(HELPERS)/witness-asan: tests/host/preload/witness.c
$(HELPERS)/plugin.so $(HELPERS)/interposer.so: tests/host/preload/plugin.c | build/tests/runtime/libcuda.so.1

$(addprefix $(HELPERS)/, witness witness-asan plugin.so interposer.so):
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -fPIC $^ $(HELPER_FLAGS) -ldl -o $@
