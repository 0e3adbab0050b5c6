# SPDX-License-Identifier: GPL-2.0
# See "make help". Everything that is built goes under build/.
RELEASE := $(shell sed -n 's/^HFK_RELEASE := //p' Kbuild)
SONAME := libhfk.so.0

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
KVER ?= $(shell uname -r)
HFK_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/hfk
# The installed headers, or those that the test rig has fetched.
KDIR ?= $(firstword $(wildcard /lib/modules/$(KVER)/build \
	$(HFK_CACHE)/kernels/*/lib/modules/$(KVER)/build))

CFLAGS ?= -O2 -g
HFK_CPPFLAGS := -D_GNU_SOURCE -DHFK_RELEASE='"$(RELEASE)"' -Iinclude
HFK_CFLAGS := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 \
	-Wno-format-truncation -Werror=switch $(if $(WERROR),-Werror)
HFK_CFLAGS += $(if $(findstring clang,$(CC)),-Wno-unknown-warning-option)
# The headers of libtraceevent, libtracefs and libtracecmd include each other without a folder.
HFK_CPPFLAGS += $(patsubst -I%,-isystem%,$(foreach library,libtraceevent libtracefs libtracecmd, \
	$(shell pkg-config --cflags-only-I $(library) 2>/dev/null)))
LIB_LIBS := -pthread -ldl -lzstd -lz -ljson-c -ltraceevent -lelf
preprocess = printf '\043include <%s>\n' $(1) | $(CC) $(HFK_CPPFLAGS) $(CPPFLAGS) -E - 2>/dev/null
has_headers = $(preprocess) >/dev/null
# Only a trace.dat needs libtracecmd. LIBTRACECMD=no leaves it out.
LIBTRACECMD ?= $(shell $(call has_headers,trace-cmd/trace-cmd.h) && echo yes)
ifeq ($(LIBTRACECMD),yes)
HFK_CPPFLAGS += -DHFK_HAVE_TRACECMD $(shell $(call preprocess,trace-cmd/trace-cmd.h) | \
	grep -q tracecmd_set_loglevel && echo -DHFK_HAVE_TRACECMD_LOG_LEVELS)
LIB_LIBS += -ltracecmd
endif
# Only --backend tracefs needs libtracefs, from 1.1, and libbpf. LIBTRACEFS=no leaves it out.
LIBTRACEFS ?= $(shell $(call has_headers,bpf/btf.h) && \
	$(call preprocess,tracefs.h) | grep -q tracefs_instance_alloc && echo yes)
LEFT_OUT := lib/record/tracefs/absent.c
ifeq ($(LIBTRACEFS),yes)
LIB_LIBS += -ltracefs -lbpf
else
LEFT_OUT := $(filter-out $(LEFT_OUT),$(wildcard lib/record/tracefs/*.c))
endif
# Only --stacks needs libdw. LIBDW=no leaves it out.
LIBDW ?= $(shell $(call has_headers,elfutils/libdwfl.h) && echo yes)
ifeq ($(LIBDW),yes)
HFK_CPPFLAGS += -DHFK_HAVE_LIBDW
LIB_LIBS += -ldw
endif
# Only export --format sqlite and Nsight Systems' files need SQLite. SQLITE=no leaves it out.
SQLITE ?= $(shell $(call has_headers,sqlite3.h) && echo yes)
ifeq ($(SQLITE),yes)
HFK_CPPFLAGS += -DHFK_HAVE_SQLITE
LIB_LIBS += -lsqlite3
endif
# Only Kineto's traces need YAJL, and only rocprofv3's libcsv. YAJL=no and LIBCSV=no leave them out.
YAJL ?= $(shell $(call has_headers,yajl/yajl_parse.h) && echo yes)
ifeq ($(YAJL),yes)
HFK_CPPFLAGS += -DHFK_HAVE_YAJL
LIB_LIBS += -lyajl
endif
LIBCSV ?= $(shell $(call has_headers,csv.h) && echo yes)
ifeq ($(LIBCSV),yes)
HFK_CPPFLAGS += -DHFK_HAVE_CSV
LIB_LIBS += -lcsv
endif
# Only top's screen needs ncurses, and only monitor libmicrohttpd, which it loads as it starts.
NCURSES ?= $(shell $(call has_headers,curses.h) && pkg-config ncursesw && echo yes)
ifeq ($(NCURSES),yes)
HFK_CPPFLAGS += -DHFK_HAVE_NCURSES
TOOL_LIBS += $(shell pkg-config --libs ncursesw)
endif
MICROHTTPD ?= $(shell $(call has_headers,microhttpd.h) && echo yes)
ifeq ($(MICROHTTPD),yes)
HFK_CPPFLAGS += -DHFK_HAVE_MICROHTTPD
endif
OPTIONS := $(RELEASE) $(LIBTRACECMD) $(LIBTRACEFS) $(LIBDW) $(SQLITE) $(YAJL) $(LIBCSV) $(NCURSES) \
	$(MICROHTTPD)
COMPILE = $(CC) $(HFK_CPPFLAGS) $(CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -MMD -MP

LIB_SOURCES := $(filter-out $(LEFT_OUT),$(wildcard lib/*/*.c lib/*/*/*.c))
LIB_OBJECTS := $(LIB_SOURCES:%.c=build/obj/%.o)
TOOL_OBJECTS := $(patsubst %.c,build/obj/%.o,$(wildcard tools/hfkread/*.c tools/hfkread/*/*.c))
MODULE_DIR := build/kmod/$(KVER)

ifndef V
.SILENT:
endif
MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all tools module libraries headers install install-tools install-module clean help

all: tools module

help:
	echo 'make [tools | module]  build hfkread, libhfk and hfkmod (KVER=release, KDIR=headers)'
	echo 'make install           install them (DESTDIR, PREFIX); also install-tools, install-module'
	echo 'make deb | rpm | dist  build packages, or a tarball, in build/packages'
	echo 'make demo              find a real stall in an emulated guest; needs no GPU'
	echo 'make demo-native       find one on this machine, in seconds; needs no root or module'
	echo 'make check             the tests that need no guest'
	echo 'make test              those, and the scenarios in guests with two stock kernels'
	echo 'make lint | format     run the linters, or reformat'
	echo 'make test-kernel       KUnit, on a debug kernel that it builds'
	echo 'make test-fuzz         run each fuzzer briefly'
	echo 'make test-field        compare the verdict with the clocks of real programs, in a guest'
	echo 'make test-amdgpu       the real amdgpu, ROCr and HIP, on a model of a GPU'
	echo 'make test-full         all of those, and the tests that take long'
	echo 'make bench             measure the cost beside other tracers, in an emulated guest'
	echo 'make fuzz              run each fuzzer for 10 minutes'
	echo 'make test-hardware     check hfk on this GPU; it asks before it loads the module'
	echo 'make test-hardware-rootless  check it there with no root or module'

tools: build/bin/hfkread build/lib/$(SONAME)

libraries:
	$(call has_headers,zstd.h zlib.h json-c/json.h traceevent/event-parse.h gelf.h) || { \
		echo 'hfk needs a C compiler, libzstd, zlib, json-c, libelf and libtraceevent. On Debian: apt' \
		     'install gcc pkgconf libzstd-dev zlib1g-dev libjson-c-dev libtracecmd-dev' \
		     'libtracefs-dev libtraceevent-dev libbpf-dev libelf-dev libdw-dev libsqlite3-dev' \
		     'libyajl-dev libcsv-dev libncurses-dev libmicrohttpd-dev' >&2; \
		exit 1; }

# So that objects are built again when the options change, as when libdw is installed.
build/options: libraries
	mkdir -p $(@D)
	echo '$(OPTIONS)' | cmp -s - $@ || echo '$(OPTIONS)' >$@

build/obj/lib/%.o: lib/%.c build/options
	echo '  CC      $<'
	mkdir -p $(@D)
	$(COMPILE) -Ilib -fPIC -fno-semantic-interposition -c $< -o $@

# The assembler includes these, so the compiler does not list them.
build/obj/lib/output/export/page.o: $(wildcard lib/output/export/page.*)

# hfkread sees only the headers in include/.
build/obj/tools/%.o: tools/%.c build/options
	echo '  CC      $<'
	mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

build/lib/$(SONAME): $(LIB_OBJECTS) lib/libhfk.map
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--version-script,lib/libhfk.map \
		-Wl,--no-undefined $(LIB_OBJECTS) $(LIB_LIBS) -o $@

# With libhfk inside, so that it runs from any prefix and under sudo.
build/bin/hfkread: $(TOOL_OBJECTS) $(LIB_OBJECTS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIB_LIBS) $(TOOL_LIBS) -o $@

headers:
	test -d '$(KDIR)' || { echo 'No headers for Linux $(KVER).' \
		'On Debian: apt install linux-headers-$(KVER). Or set KVER or KDIR.' >&2; exit 1; }

# Kbuild writes beside its sources, so it gets a tree of links to them.
# $(call kbuild,FOLDER,SOURCES)
define kbuild
	mkdir -p $(1)
	find $(1) -type l -delete
	cp -rsf $(abspath $(2)) $(1)
	+$(MAKE) -C $(KDIR) M=$(abspath $(1)) CONFIG_DEBUG_INFO_BTF_MODULES= \
		$(if $(WERROR),W=1 KCFLAGS=-Werror) $(KBUILD_FLAGS) modules
endef

module: headers
	$(call kbuild,$(MODULE_DIR),Kbuild kmod include)

install: install-tools install-module

install-tools: tools
	install -Dm755 build/bin/hfkread '$(DESTDIR)$(PREFIX)/bin/hfkread'
	install -Dm644 Documentation/hfkread.1 '$(DESTDIR)$(PREFIX)/share/man/man1/hfkread.1'
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include/hfk' include/hfk/*.h
	install -Dm644 -t '$(DESTDIR)$(PREFIX)/include/hfk/uapi' include/uapi/*.h
	install -Dm644 -t '$(DESTDIR)$(LIBDIR)' build/lib/$(SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libhfk.so'
	$(if $(DESTDIR),,PATH="$$PATH:/sbin" ldconfig 2>/dev/null || true)
	echo 'Installed hfkread and libhfk under $(DESTDIR)$(PREFIX)'

install-module: module
	install -Dm644 -t '$(DESTDIR)/lib/modules/$(KVER)/updates' $(MODULE_DIR)/hfkmod.ko
	$(if $(DESTDIR),,PATH="$$PATH:/sbin" depmod $(KVER))
	echo 'Installed hfkmod for Linux $(KVER); load it with: modprobe hfkmod'

clean:
	rm -rf build

include tools/preload/preload.mk tools/packaging/packaging.mk tests/tests.mk
-include $(LIB_OBJECTS:.o=.d) $(TOOL_OBJECTS:.o=.d)
