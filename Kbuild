# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# karena as a module outside a kernel tree, as part of one, or vendored: another
# module's Kbuild includes this file after its own lines.

karena_dir := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
karena_host := $(basename $(obj-m))

karena_sources := lib/*.c mm/*/*.c mm/*/kernel/*.c
karena_objects := $(patsubst $(karena_dir)/%.c,%.o,$(sort \
		    $(wildcard $(addprefix $(karena_dir)/,$(karena_sources)))))
karena_objects := $(filter-out mm/user/% $(if $(CONFIG_KASAN_GENERIC),,%/kasan.o) \
			       $(if $(CONFIG_MEMCG),,%/memcg.o) \
			       $(if $(karena_host),%/module.o %/trace.o,%/vendored.o),$(karena_objects))

karena_flags := -include $(karena_dir)/mm/os/kernel/compat.h
ccflags-y += -I$(karena_dir)/include

ifneq ($(KBUILD_EXTMOD)$(karena_host),)
# Kbuild has not read Kconfig.
CONFIG_KARENA := m
include $(karena_dir)/tools/kconfig.mk
karena_flags += $(karena_config)
endif

ifneq ($(karena_host),)
include $(karena_dir)/tools/vendor.mk
else
obj-$(CONFIG_KARENA) += karena.o
karena-y := $(karena_objects)
CFLAGS_mm/core/kernel/trace.o := -I$(karena_dir)/mm/core/kernel
ifeq ($(KBUILD_EXTMOD),)
obj-$(CONFIG_KARENA_KUNIT_TEST) += tests/
endif
endif

$(foreach o,$(karena_objects),$(eval CFLAGS_$(karena_prefix)$(o) += $(karena_flags)))
CFLAGS_$(karena_prefix)mm/debug/kernel/kfree_probe.o += -UNOTRACE
