# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# karena_config: Kconfig's options as -D flags, for builds that have no kconfig
# program. Make variables such as CONFIG_KARENA_BUNDLE_KIB=128 override them.

karena_overrides := $(foreach v,$(filter CONFIG_KARENA_%,$(.VARIABLES)),'$(v)=$($(v))')
karena_config := $(shell awk -f $(karena_dir)/tools/kconfig.awk $(karena_dir)/Kconfig $(karena_overrides))
ifneq ($(.SHELLSTATUS),0)
$(error $(karena_config))
endif
