# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# make              karena.ko, against KDIR, KERNEL or the running kernel
# make run          boot QEMU and load the sample, or the module in MOD=dir
# make run-user     the sample's word count, as a program
# make test         userspace tests, then KUnit in QEMU
# make test-user    userspace tests alone
# make test-all     the whole matrix of kernels
# make test-torture the torture run alone
# make fuzz         libFuzzer against the models
# make test-report  debugfs, tracepoints and karena-top, on a stock kernel
# make test-runner  check that the VM runner catches each kind of fault
# make bench        every benchmark, beside its peers
# make lint         style and type checks
# make lib          libkarena; install-lib puts it under PREFIX
#
# docs/running.md lists the variables.

VERSION := 0.1.0

# These reach the scripts as they were typed, with no expansion by make.
literal := APPEND ARGS INPUT KDIR MOD OUTPUT RECORD SCRIPT
$(foreach v,$(literal),$(eval override $(v) := $$(value $(v))))
export $(literal)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.PHONY: module run test test-kernel test-torture test-all fuzz test-report test-runner bench lint clean

running := $(wildcard /lib/modules/$(shell uname -r)/build/Makefile)

module:
	@kdir=$${KDIR:-$(if $(KERNEL),,$(running:/Makefile=))}; \
	[ "$$kdir" ] || kdir=$$(tools/vm/kernel $(or $(KERNEL),stock))/build || exit; \
	out=$$(tools/vm/kbuild "$$kdir") && cp "$$out/karena.ko" "$$out/Module.symvers" build && \
	echo "build/karena.ko, for $$kdir"

run:
ifeq ($(MOD),)
	@INPUT="$${INPUT:-README.md}" tools/vm/run tools/sample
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

fuzz:
	@tests/fuzz/run $(FUZZ)

test-report:
	@tests/report/check

test-runner:
	@tests/runner/check

bench:
	@tools/bench/run $(BENCH)

lint:
	@tools/lint

clean:
	rm -rf build

include tools/user.mk
