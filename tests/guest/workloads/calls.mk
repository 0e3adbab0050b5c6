# SPDX-License-Identifier: GPL-2.0
# The workloads of calls.sh, and the stand-in runtime under each of its names.
RUNTIME_DIR := build/tests/runtime
RUNTIME_COPIES := $(addprefix $(RUNTIME_DIR)/, libamdhip64.so.6 libnccl.so.2)

guest-programs: $(addprefix build/tests/bin/, compute awkward) $(RUNTIME_COPIES) \
	$(RUNTIME_DIR)/shifted/libcuda.so.1

build/tests/bin/compute: $(WORKLOADS)/runtime/stand_in.h tests/guest/modules/uvm/stand_in.h
build/tests/bin/compute: WORKLOAD_LIBS := -ldl

# The same functions, at other offsets.
$(RUNTIME_DIR)/shifted/libcuda.so.1: RUNTIME_FLAGS := -O0

$(RUNTIME_DIR)/libcuda.so.1 $(RUNTIME_DIR)/shifted/libcuda.so.1: \
		$(wildcard $(WORKLOADS)/runtime/*) tests/guest/modules/uvm/stand_in.h
	echo '  LD      $@'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -shared -fPIC \
		$(filter %.c,$^) -ldl -o $(@D)/libcuda.so.1.2.3
	ln -sf libcuda.so.1.2.3 $@

$(RUNTIME_COPIES): $(RUNTIME_DIR)/libcuda.so.1
	cp $< $@

build/tests/bin/awkward: $(WORKLOADS)/awkward.cc
	echo '  CXX     $<'
	mkdir -p $(@D)
	$(CXX) -Wall -Wextra $(if $(WERROR),-Werror) $(CFLAGS) $< -pthread -o $@

guest-programs: build/tests/bin/launcher

build/tests/bin/launcher: $(WORKLOADS)/runtime/stand_in.h | $(RUNTIME_DIR)/libcuda.so.1
build/tests/bin/launcher: WORKLOAD_LIBS := -L$(RUNTIME_DIR) -l:libcuda.so.1 -Wl,-rpath,'$$ORIGIN/../runtime'
