# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# The part of Kbuild that links karena into another module. mm/kernel/vendored.c
# becomes that module's init and exit, and calls the module's own.

ifneq ($(words $(karena_host)),1)
$(error include karena/Kbuild below the lines of one module, and above any other)
endif

karena_prefix := $(notdir $(karena_dir))/
karena_flags += -DKA_VENDORED -DNOTRACE

# A module of one file becomes one of several, whose parts cannot have its name.
ifeq ($($(karena_host)-y)$($(karena_host)-objs),)
$(karena_host)-y := $(karena_host).main.o
$(obj)/$(karena_host).main.o: $(src)/$(karena_host).c FORCE
	$(call if_changed_rule,cc_o_c)
endif

karena_rename := -Dinit_module=karena_host_init -Dcleanup_module=karena_host_exit
$(foreach o,$($(karena_host)-y) $($(karena_host)-m) $($(karena_host)-objs),\
  $(eval CFLAGS_$(o) += $(karena_rename)))
$(karena_host)-y += $(addprefix $(karena_prefix),$(karena_objects))
