# SPDX-License-Identifier: GPL-2.0 OR MIT

ifneq ($(KBUILD_EXTMOD),)
# Kbuild does not read the Kconfig of a module outside the tree.
CONFIG_KARENA := m
karena_dir := $(src)
include $(src)/tools/kconfig.mk
ccflags-y += $(karena_config)
endif

ccflags-y += -I$(src)/include -include $(src)/mm/kernel/compat.h
# Tracking finds karena's entry point on the stack, so no tail call may hide it.
ccflags-y += -fno-optimize-sibling-calls
CFLAGS_mm/free.o := -foptimize-sibling-calls
CFLAGS_mm/kernel/trace.o := -I$(src)/mm/kernel

obj-$(CONFIG_KARENA) += karena.o

karena-y := $(patsubst $(src)/%.c,%.o,$(sort $(wildcard $(src)/mm/*.c $(src)/lib/*.c)))
karena-y += $(addprefix mm/kernel/,cpu.o debugfs.o devm.o module.o pages.o rcu.o shrinker.o \
				   system.o trace.o usercopy.o)
karena-$(CONFIG_KASAN_GENERIC) += mm/kernel/kasan.o
