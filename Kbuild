# SPDX-License-Identifier: GPL-2.0
HFK_RELEASE := 0.1.0

obj-m := hfkmod.o
hfk_sources := $(sort $(wildcard $(addprefix $(src)/kmod/, *.c */*.c */*/*.c)))
hfkmod-y := $(filter-out kmod/compat/%, $(patsubst $(src)/%.c,%.o,$(hfk_sources)))

ccflags-y := -I$(src)/include -I$(src)/kmod -I$(obj) -DHFK_RELEASE='"$(HFK_RELEASE)"'
ccflags-y += -D'pr_fmt(fmt)=KBUILD_MODNAME ": " fmt'

include $(src)/kmod/compat/probes.mk
$(addprefix $(obj)/, $(hfkmod-y)): $(obj)/hfk_features.h
