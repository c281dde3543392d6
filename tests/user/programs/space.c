// SPDX-License-Identifier: GPL-2.0 OR MIT
/* How much is mapped, locked and touched, and how much of a limit on those can be used. */
#include "cases.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define LIMIT	(128 * MIB)

static void set_limit(int resource, size_t bytes)
{
	REQUIRE(!setrlimit(resource, &(struct rlimit){ bytes, bytes }));
}

/* Allocate up to @most objects, as a list through their first words. Returns how many. */
static size_t fill(void **list, size_t size, size_t most)
{
	size_t n = 0;

	for (void **obj; n < most && (obj = get(size)); n++) {
		*obj = *list;
		*list = obj;
	}
	return n;
}

static void *put_first(void **list)
{
	void *rest = *list;

	put(list);
	return rest;
}

static void put_all(void *list)
{
	while (list)
		list = put_first(list);
}

/* Keep one object of a list, free the next @gap, and so on. */
static void thin_out(void **list, size_t gap)
{
	for (; list; list = *list)
		for (size_t i = 0; i < gap && *list; i++)
			*list = put_first(*list);
}

/* Each size in turn gets 80% of the limit, in what the last one had. */
static void use_up(int resource, const char *field)
{
	static const size_t sizes[] = { 1000, 110 * MIB, 40 * KIB, 5 * MIB, 240, 2100 * KIB, 8000 };

	REQUIRE(status_bytes(field) < 8 * MIB);
	set_limit(resource, LIMIT);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		void *list = NULL;

		REQUIRE(fill(&list, sizes[i], SIZE_MAX) * sizes[i] > LIMIT / 5 * 4);
		put_all(list);
	}
}

/* ulimit -v */
CASE(a_limit_on_address_space_is_usable)
{
	use_up(RLIMIT_AS, "VmSize");
}

/* ulimit -d bounds the writable private mappings, which is what strict overcommit charges. */
CASE(a_limit_on_writable_memory_is_usable)
{
	use_up(RLIMIT_DATA, "VmData");
}

/* The gaps are too small to be unmapped before the limit is met. */
CASE(gaps_are_given_up_at_a_limit)
{
	void *list = NULL;

	set_limit(RLIMIT_AS, LIMIT);
	fill(&list, 200 * KIB, SIZE_MAX);
	thin_out(list, 3);
	REQUIRE(get(LIMIT / 2));
}

CASE(freed_address_space_goes_back)
{
	const size_t before = status_bytes("VmSize");
	void *list = NULL;

	fill(&list, 1000, 100000);
	REQUIRE(status_bytes("VmSize") < before + 115 * MIB);
	put_all(list);
	REQUIRE(status_bytes("VmSize") < before + 16 * MIB);
	trim();
	REQUIRE(status_bytes("VmSize") < before + 2 * MIB);
}

/* So that RLIMIT_MEMLOCK binds root too. */
static void drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	REQUIRE(!syscall(SYS_capset, &header, none));
}

/* 8 MiB is an ordinary user's limit. */
CASE(locking_all_memory_locks_little)
{
	void *list = NULL;

	set_limit(RLIMIT_AS, LIMIT);
	set_limit(RLIMIT_MEMLOCK, 8 * MIB);
	drop_capabilities();
	put(get(1));
	REQUIRE(!mlockall(MCL_CURRENT | MCL_FUTURE));
	for (size_t size = 16; size <= 256 * KIB; size += size / 4)
		REQUIRE(fill(&list, size, 1));
	REQUIRE(fill(&list, 100, 5000) == 5000);
	put_all(list);
	trim();
	for (int round = 0; round < 3; round++) {
		char *zeroed = get_zeroed(MIB);

		REQUIRE(zeroed && !zeroed[0] && !memcmp(zeroed, zeroed + 1, MIB - 1));
		put(memset(zeroed, 1, MIB));
		trim();
	}
}

static size_t count_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	size_t lines = 0;

	REQUIRE(maps);
	for (int c; (c = getc(maps)) != EOF;)
		lines += c == '\n';
	fclose(maps);
	return lines;
}

/* 4 GiB with 16,000 gaps. A request that cannot be met must not turn them into holes. */
CASE(gigabytes_take_few_mappings)
{
	void *list = NULL;

	REQUIRE(fill(&list, 128 * KIB, 32768) == 32768);
	thin_out(list, 1);
	trim();
	REQUIRE(!get(16384 * MIB));
	REQUIRE(count_mappings() < 1000);
}

CASE(padding_is_not_mapped)
{
	const size_t before = status_bytes("VmSize");

	for (size_t align = 256 * KIB; align <= 64 * MIB; align *= 2)
		for (int i = 0; i < 20; i++)
			REQUIRE(get_aligned(4 * KIB, align));
	REQUIRE(status_bytes("VmSize") < before + 3 * MIB);
}

CASE(a_zeroed_block_is_not_touched)
{
	const size_t before = status_bytes("RssAnon");

	for (size_t size = 256 * KIB; size <= 64 * MIB; size *= 2)
		for (int i = 0; i < 8; i++)
			REQUIRE(get_zeroed(size));
	REQUIRE(status_bytes("RssAnon") < before + 2 * MIB);
}

/* There is no room for the old block beside the new one. */
CASE(a_block_grows_without_a_copy)
{
	char *block = memset(get(40 * KIB), 7, 40 * KIB);

	set_limit(RLIMIT_AS, LIMIT);
	for (size_t size = 60 * KIB; size < 110 * MIB; size += size / 2) {
		block = resize(block, size);
		REQUIRE(block && block[0] == 7 && block[40 * KIB - 1] == 7);
	}
	REQUIRE(resize(block, 112 * MIB));
}

static long page_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_minflt;
}

/* Replace blocks at random, and count the pages of the new ones. */
static long cycle(char **blocks, size_t n, int steps)
{
	long pages = 0;

	while (steps--) {
		const size_t i = random() % n, size = 40 * KIB + random() % (64 * KIB << steps % 7);

		put(blocks[i]);
		blocks[i] = get(size);
		REQUIRE(blocks[i]);
		for (size_t at = 0; at < size; at += 4 * KIB, pages++)
			blocks[i][at] = 1;
	}
	return pages;
}

CASE(cycled_blocks_keep_their_pages)
{
	static char *blocks[200];
	long before, pages;

	cycle(blocks, ARRAY_SIZE(blocks), 2000);
	before = page_faults();
	pages = cycle(blocks, ARRAY_SIZE(blocks), 2000);
	REQUIRE(page_faults() - before < pages / 5);
}
