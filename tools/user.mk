# SPDX-License-Identifier: GPL-2.0 OR MIT
#
# The userspace builds: libkarena, and the tests under each sanitizer.

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

karena_dir := .
include tools/kconfig.mk

user_flags := -std=gnu11 -D_GNU_SOURCE -pthread -Iinclude -Wall -Wextra -Wno-unused-parameter -Wno-psabi \
	      -Wmissing-prototypes
lib_flags := -fno-strict-aliasing -include mm/os/user/compat.h $(karena_config)
test_flags := -Iinclude/karena/user -Wno-missing-field-initializers
lib_sources := $(filter-out mm/kernel/%,$(wildcard mm/*/*.c mm/*/user/*.c lib/*.c))
test_sources := $(filter-out tests/kernel/%,$(wildcard tests/*/*_test.c tests/support/*.c \
						     tests/support/user/*.c tools/kunit/*.c))

# For tests/support/user/system.c.
wrapped := record_alloc record_free pages_alloc pages_free memory_alloc memory_resize memory_free \
	   kmalloc kfree vm_map vm_remap
test_ldflags := $(wrapped:%=-Wl,--wrap=ka_%) -Wl,--wrap=munmap,--wrap=madvise

flags_plain := -fPIC -fno-semantic-interposition
flags_asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
flags_tsan := -O1 -fsanitize=thread
variants := plain asan tsan

objects = $(patsubst %.c,build/user/$(1)/%.o,$(2))

# Objects are rebuilt when the command that makes them changes.
command := $(CC) $(CFLAGS) $(user_flags) $(lib_flags)
build/user/command: FORCE
	@mkdir -p $(@D)
	@echo '$(command)' >$@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

define variant
build/user/$(1)/%.o: %.c build/user/command
	@mkdir -p $$(@D)
	@$$(CC) $$(CPPFLAGS) $$(CFLAGS) $$(user_flags) $$(flags_$(1)) \
		$$(if $$(filter mm/% lib/% tools/preload/%,$$<),$$(lib_flags),$$(test_flags)) -MMD -MP -c $$< -o $$@

build/user/$(1)/run-tests: $(call objects,$(1),$(lib_sources) $(test_sources))
	@$$(CC) $$(CFLAGS) $$(LDFLAGS) $$(test_ldflags) -pthread $$(flags_$(1)) $$^ -o $$@

-include $(patsubst %.o,%.d,$(call objects,$(1),$(lib_sources) $(test_sources)))
endef
$(foreach v,$(variants),$(eval $(call variant,$(v))))

flags_coverage := -O0 -Wno-stringop-overflow --coverage -fprofile-update=atomic
flags_coverage-asan := $(flags_coverage) -fsanitize=address
$(foreach v,coverage coverage-asan,$(eval $(call variant,$(v))))

# One object, so that a static link always brings the constructor.
build/libkarena.a: $(call objects,plain,$(lib_sources))
	@$(CC) -r -nostdlib $^ -o build/user/karena.o
	@$(OBJCOPY) --localize-hidden build/user/karena.o
	@rm -f $@ && $(AR) rcs $@ build/user/karena.o

build/libkarena.so.0: $(call objects,plain,$(lib_sources))
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread \
		-Wl,-soname,$(@F),-Bsymbolic-functions,-z,nodelete $^ -o $@

# The preload library has its own constructor, and its own blocks in place of the C library's.
preload_sources := $(filter-out mm/user/load.c mm/os/user/malloc.c,$(lib_sources)) \
		   $(wildcard tools/preload/*.c)
%/preload/malloc.o: lib_flags += -fno-builtin
build/libkarena-malloc.so: $(call objects,plain,$(preload_sources))
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread \
		-Wl,--version-script=tools/preload/exports,-z,initfirst,-z,nodelete,-z,now $^ -o $@
-include $(wildcard build/user/plain/tools/*/*.d)

build/libkarena-kunit.a: $(call objects,plain,$(wildcard tools/kunit/*.c))
	@rm -f $@ && $(AR) rcs $@ $^

build/words: $(call objects,plain,tools/samples/lines/main.c tools/samples/lines/words.c) build/libkarena.a
	@$(CC) $(LDFLAGS) -pthread $^ -o $@

run-user: build/words
	@build/words <"$${INPUT:-README.md}"

.PHONY: run-user lib lint-user test-user FORCE
lib: build/libkarena.a build/libkarena.so.0 build/libkarena-kunit.a build/libkarena-malloc.so

test-user:
	@$(MAKE) -j$$(nproc) lib build/words $(variants:%=build/user/%/run-tests)
	@CC='$(CC)' tests/user/all $(variants)

lint-user:
	@$(CC) -O2 -Werror $(user_flags) $(lib_flags) -r -nostdlib $(lib_sources) \
		$(wildcard tools/kunit/*.c) -Iinclude/karena/user -o /dev/null
	@$(CC) -O2 -Werror $(user_flags) $(lib_flags) -r -nostdlib $(wildcard tools/preload/*.c) -o /dev/null

# A fuzzer is the suites with libFuzzer in place of main(). Without ASan, hits are inlined.
flags_fuzz := -O1 -fsanitize=fuzzer-no-link,undefined -fno-sanitize-recover=all
flags_fuzz-asan := $(flags_fuzz) -fsanitize=address
fuzz_sources := $(lib_sources) $(filter-out %/main.c,$(test_sources)) tests/fuzz/fuzz.c

define fuzzer
$(call variant,$(1))
build/user/$(1)/%: CC := clang
build/user/$(1)/fuzz: $(call objects,$(1),$(fuzz_sources))
	@$$(CC) -pthread $$(flags_$(1)) $$(test_ldflags) -fsanitize=fuzzer $$^ -o $$@
-include $(patsubst %.o,%.d,$(call objects,$(1),$(fuzz_sources)))
endef
$(foreach v,fuzz fuzz-asan,$(eval $(call fuzzer,$(v))))

bench_objects := $(call objects,bench,$(wildcard tools/bench/*.c tools/bench/user/*.c)) \
		 $(patsubst %.cc,build/user/bench/%.o,$(wildcard tools/bench/user/*.cc))
$(eval $(call variant,bench))
-include $(bench_objects:.o=.d)

build/user/bench/%.o: %.cc build/user/command
	@mkdir -p $(@D)
	@$(CXX) $(CFLAGS) -std=gnu++17 -DNDEBUG -Wall -Iinclude -MMD -MP -c $< -o $@

# One program for each way to reach an allocator: karena's two libraries, and malloc().
allocator_sources := tools/bench/inputs.c tools/bench/user/host.c tools/bench/malloc/main.c
allocator_flags_static := -DON_KARENA build/libkarena.a
allocator_flags_shared := -DON_KARENA build/libkarena.so.0 -Wl,-rpath,$(CURDIR)/build
build/user/bench/on-%: $(allocator_sources) $(wildcard tools/bench/*.h) lib
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) $(user_flags) $(test_flags) -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free \
		$(allocator_sources) $(allocator_flags_$*) -o $@

build/user/bench/bench: $(bench_objects) build/libkarena.a
	@$(CXX) $(LDFLAGS) -pthread $^ $$(pkg-config --libs absl_flat_hash_map) -o $@
