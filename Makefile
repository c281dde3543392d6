# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# make              karena.ko, against KDIR, KERNEL or the running kernel
# make run          boot QEMU and load the sample, or the module in MOD=dir
# make run-user     the sample's word count, as a program
# make test         userspace tests, then KUnit in QEMU
# make test-user    userspace tests alone
# make test-all     the whole matrix of kernels
# make test-torture the torture run alone
# make coverage     the lines that the userspace tests run
# make fuzz         libFuzzer against the models
# make test-report  debugfs, tracepoints and karena-top, on a stock kernel
# make test-adopt   each way to take karena into another project
# make test-versions  build the module for each version of Linux
# make test-runner  check that the VM runner catches each kind of fault
# make bench        every benchmark, beside its peers
# make lint         style and type checks
# make lib          libkarena; install-lib puts it under PREFIX
# make install      that, the module and the tools; uninstall removes them
# make deb          Debian packages
# make vendor       copy the sources into the module in INTO=dir
# make docs         docs/api.md, from the headers
#
# docs/running.md lists the variables.

VERSION := 0.1.0
PREFIX ?= /usr/local

# These reach the scripts as they were typed, with no expansion by make.
literal := APPEND ARGS DESTDIR INPUT INTO KDIR MOD OUTPUT PREFIX RECORD SCRIPT
$(foreach v,$(literal),$(eval override $(v) := $$(value $(v))))
export $(literal) VERSION

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: module run test test-kernel test-torture test-all coverage fuzz test-report test-adopt \
	test-versions test-runner bench install install-lib uninstall deb vendor docs lint clean

running := $(wildcard /lib/modules/$(shell uname -r)/build/Makefile)

module:
	@kdir=$${KDIR:-$(if $(KERNEL),,$(running:/Makefile=))}; \
	[ "$$kdir" ] || kdir=$$(tools/vm/kernel $(or $(KERNEL),stock))/build || exit; \
	out=$$(tools/vm/kbuild "$$kdir") && cp "$$out/karena.ko" "$$out/Module.symvers" build && \
	echo "build/karena.ko, for $$kdir"

run:
ifeq ($(MOD),)
	@INPUT="$${INPUT:-README.md}" tools/vm/run tools/samples/lines
else
	@tools/vm/run "$$MOD"
endif

test:
	@tests/all $(ALSO)

test-kernel:
	@KERNEL=$(or $(KERNEL),6.12-debug) CPUS=$(or $(CPUS),4) NODES=$(or $(NODES),2) \
		tools/vm/run --tests tests

test-torture:
	@tests/torture/run

test-all:
	@tests/matrix

coverage:
	@tests/coverage

fuzz:
	@tests/fuzz/run $(FUZZ)

test-report:
	@tests/report/check

test-adopt:
	@tests/adopt/check $(ROUTES)

test-versions:
	@tests/versions

test-runner:
	@tests/runner/check

bench:
	@tools/bench/run $(BENCH)

install: lib module
	@tools/package/install lib source module

install-lib: lib
	@tools/package/install lib

uninstall:
	@tools/package/uninstall

deb: lib
	@tools/package/deb

vendor:
	@tools/package/vendor

docs:
	@tools/api-doc >docs/api.md

lint:
	@tools/lint

clean:
	rm -rf build

include tools/user.mk
