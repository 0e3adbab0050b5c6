# SPDX-License-Identifier: GPL-2.0
build/tests/bin/describe: tests/host/vendors/describe.c $(addprefix build/obj/lib/, elf/elf_file.o elf/functions.o \
		event/runtimes.o)
	echo '  CC      $<'
	mkdir -p $(@D)
	$(CC) $(HFK_CPPFLAGS) $(HFK_CFLAGS) $(CFLAGS) -Ilib $^ $(LIB_LIBS) -o $@
