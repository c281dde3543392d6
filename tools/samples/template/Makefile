# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# make            routes.ko, for KDIR
# make check      the suite as a program, under ASan, failing each allocation in turn
# make check-vm   the suite in QEMU, under KASAN and lockdep

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL ?= 6.12-debug

ifneq ($(shell pkg-config --exists karena && echo found),found)
$(error pkg-config cannot find karena; set PKG_CONFIG_PATH to PREFIX/lib/pkgconfig)
endif
export KARENA_MK := $(shell pkg-config --variable=kbuild karena)

.PHONY: modules check check-vm clean

modules:
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

check:
	mkdir -p build
	$(CC) -g -O1 -Wall -fsanitize=address,undefined -fno-sanitize-recover=all \
		$(filter-out module.c %.mod.c,$(wildcard *.c)) -o build/check \
		$$(pkg-config --cflags --libs karena-kunit)
	build/check --fail-each

check-vm:
	env -u KDIR KERNEL=$(KERNEL) ROUTES_TEST=1 $$(pkg-config --variable=prefix karena)/bin/karena-run --tests .

clean:
	rm -rf build *.ko *.o *.mod *.mod.c .*.cmd .*.o Module.symvers modules.order
