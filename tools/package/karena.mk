# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# For the Kbuild of a module that uses karena: include this file.

karena_root := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

# karena-run and "make run" bring a karena of their own.
ifeq ($(KARENA_PROVIDED),)
ccflags-y += -I$(karena_root)/src/karena-@VERSION@/include

karena_symvers := $(firstword $(wildcard $(karena_root)/lib/karena/$(KERNELRELEASE)/Module.symvers \
	$(dir $(karena_root))var/lib/dkms/karena/@VERSION@/$(KERNELRELEASE)/*/module/Module.symvers))
override KBUILD_EXTRA_SYMBOLS += $(karena_symvers)

ifeq ($(karena_symvers)$(filter __clean,$(.DEFAULT_GOAL)),)
$(error karena is not installed for Linux $(KERNELRELEASE): use DKMS, or "make install KDIR=...")
endif
endif
