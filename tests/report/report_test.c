// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The report, its commands, tracking and published containers. */
#include "../support/owner.h"

#include <karena/bit_array.h>
#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/report.h>
#include <karena/set.h>
#include <karena/sorted_map.h>
#include <karena/sparse_array.h>

#define ROWS	64
#define WORDS	13

/* The lines of one table that start with one word, cut into words. */
struct rows {
	const char *first;
	int len, columns, ragged;
	char word[ROWS][WORDS][80];
};

static void take_line(const char *line, void *ctx)
{
	struct rows *rows = ctx;
	int n = 0;

	for (; *line && n < WORDS; line += strspn(line, " ")) {
		const int len = strcspn(line, " ");

		snprintf(rows->word[rows->len][n++], 80, "%.*s", len, line);
		line += len;
	}
	rows->columns = rows->columns ?: n;
	rows->ragged += n != rows->columns || *line;
	if (!strcmp(rows->word[rows->len][0], rows->first) && rows->len < ROWS - 1)
		rows->len++;
}

static struct rows *rows_of(struct kunit *test, enum ka_report_part part, const char *first)
{
	struct rows *rows = aligned_scrap(test, sizeof(*rows));

	rows->first = first;
	KUNIT_ASSERT_EQ(test, ka_report(part, take_line, rows), 0);
	KUNIT_EXPECT_EQ(test, rows->ragged, 0);
	return rows;
}

static long number(const struct rows *rows, int row, int column)
{
	long value;
	char more;

	return sscanf(rows->word[row][column], "%ld%c", &value, &more) == 1 ? value : LONG_MIN;
}

static long sum(const struct rows *rows, int column)
{
	long total = 0;

	for (int row = 0; row < rows->len; row++)
		total += number(rows, row, column);
	return total;
}

static void the_columns_add_up(struct kunit *test)
{
	const struct rows *summary, *classes;
	struct ka_heap_stats stats;
	u64 seed = 5;

	for (int i = 0; i < 600; i++) {
		void *obj = must_alloc(test, random_size(&seed, 13));

		if (i % 3 == 0)
			ka_free(test->priv, obj);
	}
	KUNIT_EXPECT_NULL(test, ka_alloc(test->priv, SIZE_MAX, GFP_KERNEL));
	stats = stats_of(test->priv);
	summary = rows_of(test, KA_REPORT_SUMMARY, "test");
	classes = rows_of(test, KA_REPORT_CLASSES, "test");
	KUNIT_ASSERT_EQ(test, summary->len, 1);
	KUNIT_EXPECT_EQ(test, number(summary, 0, 2), 400);
	KUNIT_EXPECT_EQ(test, number(summary, 0, 3), stats.live_bytes);
	KUNIT_EXPECT_EQ(test, sum(summary, 3) + sum(summary, 4) + sum(summary, 5), sum(summary, 6));
	KUNIT_EXPECT_EQ(test, number(summary, 0, 9), 1);
	KUNIT_EXPECT_EQ(test, sum(classes, 3), stats.footprint_bytes);
	KUNIT_EXPECT_EQ(test, sum(classes, 5), 400);
	KUNIT_EXPECT_EQ(test, sum(classes, 5) + sum(classes, 6) + sum(classes, 7), sum(classes, 4));
	ka_free_all(test->priv);
}

static void each_object_cache_has_a_line(struct kunit *test)
{
	const struct ka_cache_opts opts = { .typesafe_by_rcu = true, .reserve = 2 };
	struct ka_cache *cache = ka_cache_create(test->priv, "rx ring", 1040, &opts);
	const struct rows *rows;
	void *objs[5];

	KUNIT_ASSERT_TRUE(test, cache && !ka_cache_alloc_bulk(cache, 5, objs, GFP_KERNEL));
	rows = rows_of(test, KA_REPORT_CACHES, "test");
	KUNIT_ASSERT_EQ(test, rows->len, 1);
	KUNIT_EXPECT_STREQ(test, rows->word[0][1], "rx%20ring");
	KUNIT_EXPECT_EQ(test, number(rows, 0, 2), 1040);
	KUNIT_EXPECT_EQ(test, number(rows, 0, 6), 5);
	KUNIT_EXPECT_EQ(test, number(rows, 0, 8), 2);
	KUNIT_EXPECT_STREQ(test, rows->word[0][10], "typesafe");
	rows = rows_of(test, KA_REPORT_CLASSES, "test");
	KUNIT_EXPECT_EQ(test, sum(rows, 3), stats_of(test->priv).footprint_bytes);
	KUNIT_EXPECT_EQ(test, sum(rows, 5), 5);
	ka_cache_free_bulk(cache, 5, objs);

	ka_heap_track(test->priv, true);
	objs[0] = ka_cache_alloc(cache, GFP_KERNEL);
	rows = rows_of(test, KA_REPORT_SITES, "test");
	KUNIT_EXPECT_TRUE(test, rows->len == 1 && number(rows, 0, 1) == 1 &&
			  strcmp(rows->word[0][3], "(untracked)"));
	ka_cache_free(cache, objs[0]);
	ka_cache_destroy(cache);
	KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_CACHES, "test")->len, 0);
}

static void a_name_stays_one_plain_word(struct kunit *test)
{
	static const char *const names[][2] = {
		{ "a b/c", "a%20b%2Fc" }, { "<i>&%s", "%3Ci%3E%26%25s" }, { "=1+1", "%3D1+1" },
		{ "#heap", "%23heap" }, { "-x", "%2Dx" }, { "*", "%2A" }, { "\xc3\xa9", "%C3%A9" },
	};
	struct ka_heap *heap;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		heap = ka_heap_create(names[i][0], NULL);
		KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_SUMMARY, names[i][1])->len, 1);
		ka_heap_destroy(heap);
	}
	KUNIT_EXPECT_EQ(test, ka_report(KA_REPORT_PARTS, take_line, NULL), -EINVAL);
	ka_unpublish(test->priv, "");
	heap = ka_heap_create("test", NULL);
	KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_SUMMARY, "test")->len, 1);
	KUNIT_EXPECT_EQ(test, ka_control("limit test 1M"), 0);
	KUNIT_EXPECT_EQ(test, stats_of(heap).limit_bytes, 0);
	KUNIT_EXPECT_EQ(test, stats_of(test->priv).limit_bytes, MIB);
	ka_heap_destroy(heap);
}

static void commands_are_taken_as_typed_or_change_nothing(struct kunit *test)
{
	static const struct {
		const char *text;
		int err;
		size_t limit;
	} commands[] = {
		{ "limit my%20heap 4096", 0, 4096 }, { "limit my heap 64k\n", 0, 64 * KIB },
		{ " LIMIT\tmy heap  1GiB \r\n", 0, 1024 * MIB },
		{ "limit my heap none", 0, 0 }, { "limit my heap 010M", 0, 10 * MIB },
		{ "limit my heap -1", -EINVAL }, { "limit my heap 1.5M", -EINVAL },
		{ "limit my heap 4 M", -EINVAL }, { "limit my heap 4X", -EINVAL },
		{ "limit my heap 1,000", -EINVAL }, { "limit my heap", -EINVAL },
		{ "limit my heap 99999999999G", -ERANGE }, { "limit", -EINVAL }, { "", -EINVAL },
		{ "limit my heap 99999999999999999999", -ERANGE }, { "limit nobody 1M", -ENOENT },
		{ "limit my heap 1M\nlimit my heap 2M", -EINVAL }, { "fail my heap 1K", -EINVAL },
		{ "track my heap maybe", -EINVAL }, { "checkpoint", -EINVAL }, { "trim", -EINVAL },
		{ "\xef\xbb\xbflimit my heap 1M", -EINVAL }, { "fail my heap -1", -EINVAL },
		{ "fail my heap 99999999999999999999", -EINVAL }, { "limit my heap K", -EINVAL },
	};
	struct ka_heap *heap = ka_heap_create("my heap", NULL), *twins[2];
	char *too_long = aligned_scrap(test, 2000);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		KUNIT_EXPECT_TRUE_MSG(test, ka_control(commands[i].text) == commands[i].err &&
				      stats_of(heap).limit_bytes ==
				      (commands[i].err ? 10 * MIB : commands[i].limit),
				      "%s", commands[i].text);
	KUNIT_EXPECT_EQ(test, ka_control("fail-from my heap 1"), 0);
	KUNIT_EXPECT_NULL(test, ka_alloc(heap, 8, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, ka_control("fail my heap off"), 0);
	ka_free(heap, ka_alloc(heap, 8, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, stats_of(heap).failures, 1);
	KUNIT_EXPECT_EQ(test, ka_control("trim *"), 0);
	KUNIT_EXPECT_EQ(test, stats_of(heap).footprint_bytes, 0);
	ka_heap_destroy(heap);

	KUNIT_EXPECT_EQ(test, ka_control(memset(too_long, 'x', 1999)), -EINVAL);
	heap = ka_heap_create("twin", NULL);
	twins[0] = ka_heap_create("twin", NULL);
	twins[1] = ka_heap_create("twin", NULL);
	ka_heap_destroy(heap);	/* whose label was the plain name */
	KUNIT_EXPECT_EQ(test, ka_control("trim twin"), -EINVAL);
	ka_heap_destroy(twins[0]);
	KUNIT_EXPECT_EQ(test, ka_control("trim twin"), 0);
	ka_heap_destroy(twins[1]);

	/* The last byte of this name is 0xa0, which isspace() in the kernel takes for a space. */
	heap = ka_heap_create("voil\xc3\xa0", NULL);
	KUNIT_EXPECT_EQ(test, ka_control("trim voil\xc3\xa0\n"), 0);
	ka_heap_destroy(heap);
}

KA_DEFINE_ARRAY_IN(text, char, KA_HEAP(test_heap));
KA_DEFINE_SPARSE_ARRAY_IN(slots, int, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(scratch, int, KA_ARENA);
KA_DEFINE_ARRAY_IN(ints, int, KA_HEAP(test_heap));
KA_DEFINE_BIT_ARRAY_IN(flags, KA_HEAP(test_heap));
KA_DEFINE_CHUNKED_ARRAY_IN(chunks, int, KA_HEAP(test_heap));
KA_DEFINE_MAP_IN(map, int, int, KA_HEAP(test_heap));
KA_DEFINE_SET_IN(set, int, KA_HEAP(test_heap));
KA_DEFINE_SORTED_MAP_IN(sorted, int, int, KA_HEAP(test_heap));

static struct ka_arena *empty_arena(struct ka_heap *heap)
{
	static struct ka_arena arena;

	ka_arena_init(&arena, heap);
	return &arena;
}

/* Each call on a container of its own, so that what it allocates stays live. */
#define ON_NEW(type, call, ...) \
	({ struct type c = {}; type##_##call(&c, __VA_ARGS__, GFP_KERNEL); })
#define SHRUNK(type, add, ...) ({						\
	struct type c = {};							\
										\
	type##_reserve(&c, 5000, GFP_KERNEL) | type##_##add(&c, __VA_ARGS__, GFP_KERNEL) | \
		type##_shrink(&c, GFP_KERNEL);					\
})

/* Its name is like karena's own. Inserts come twice, so that some stay out of line. */
static noinline int ka_culprit(struct ka_heap *heap)
{
	static const struct sorted_entry entries[2] = { { 1 }, { 2 } };
	struct ka_arena arena = { .heap = heap };
	struct ints v = {}, keys = {};
	struct sorted o = {};
	struct chunks c = {};
	struct flags f = {};
	struct text t = {};
	struct map m = {};
	struct set s = {};
	struct scratch in;
	void *obj = NULL, *block = NULL;
	int err = 0;

	scratch_init(&in, &arena);
	for (int i = 0; i < 50; i++) {
		err |= map_put(&m, i, i, GFP_KERNEL) | map_put(&m, -i, i, GFP_KERNEL);
		err |= set_put(&s, i, GFP_KERNEL) | set_put(&s, -i, GFP_KERNEL);
		err |= sorted_put(&o, i, i, GFP_KERNEL) | sorted_put(&o, -i, i, GFP_KERNEL);
		err |= ints_push(&v, i, GFP_KERNEL) | scratch_push(&in, i, GFP_KERNEL);
		err |= chunks_push(&c, i, GFP_KERNEL) | flags_push(&f, true, GFP_KERNEL);
		obj = ka_realloc(heap, obj, 2000 * (i + 1), GFP_KERNEL);
		block = ka_arena_realloc(&arena, block, 500 * i, 500 * (i + 1), 8, GFP_KERNEL);
	}
	err |= ON_NEW(map, clone, &m) | ON_NEW(map, union, &m) | ON_NEW(map, reserve, 9);
	err |= ON_NEW(sorted, union, &o) | ON_NEW(sorted, build, entries, 2);
	err |= ON_NEW(ints, clone, &v) | ON_NEW(ints, insert, 0, 1) | ON_NEW(ints, resize, 9);
	err |= ON_NEW(chunks, resize, 9) | ON_NEW(chunks, reserve, 9) | ON_NEW(flags, resize, 9);
	err |= ON_NEW(slots, add, 1) | ON_NEW(slots, reserve, 9);
	err |= SHRUNK(map, put, 1, 1) | SHRUNK(ints, push, 1) | SHRUNK(slots, add, 1);
	err |= SHRUNK(chunks, push, 1) | ka_map_keys(map, &m, ints, &keys, GFP_KERNEL);
	err |= ka_array_printf(text, &t, GFP_KERNEL, "%d", 1);
	err |= !ka_strdup(heap, "x", GFP_KERNEL) | !ka_strndup(heap, "x", 1, GFP_KERNEL);
	err |= !ka_memdup(heap, "x", 1, GFP_KERNEL) | !ka_arena_alloc(&arena, 40000, 1, GFP_KERNEL);
	err |= !ka_arena_printf(&arena, GFP_KERNEL, "%9000d", 1);
	err |= !ka_arena_strdup(empty_arena(heap), "x", GFP_KERNEL);
	err |= !ka_arena_strndup(empty_arena(heap), "x", 1, GFP_KERNEL);
	return err | ka_alloc_bulk(heap, 8, 1, &obj, GFP_KERNEL);
}

/* Which would be a tail call, if karena let it. */
static noinline void *accomplice(struct ka_heap *heap)
{
	return ka_alloc(heap, 32, GFP_KERNEL);
}

static int row_with(struct kunit *test, const struct rows *rows, int column, const char *start)
{
	for (int row = 0; row < rows->len; row++)
		if (!strncmp(rows->word[row][column], start, strlen(start)))
			return row;
	KUNIT_FAIL(test, "no row has %s", start);
	return 0;
}

static void tracking_blames_the_users_function(struct kunit *test)
{
	struct ka_heap *heap = test->priv;
	const struct rows *sites;
	void *older = must_alloc(test, 64);

	KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_SITES, "test")->len, 0);
	ka_heap_track(heap, true);
	KUNIT_EXPECT_TRUE(test, !ka_culprit(heap) && accomplice(heap) && accomplice(heap));
	ka_free(heap, must_alloc(test, 100));

	sites = rows_of(test, KA_REPORT_SITES, "test");
	KUNIT_EXPECT_EQ(test, sites->len, 3);
	KUNIT_EXPECT_GE(test, number(sites, row_with(test, sites, 3, "ka_culprit"), 1), 48);
	KUNIT_EXPECT_EQ(test, number(sites, row_with(test, sites, 3, "accomplice"), 1), 2);
	KUNIT_EXPECT_EQ(test, number(sites, row_with(test, sites, 3, "(untracked)"), 1), 1);
	KUNIT_EXPECT_EQ(test, sum(sites, 2), stats_of(heap).live_bytes);

	ka_free(heap, older);
	ka_free_all(heap);
	KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_SITES, "test")->len, 0);
}

static const struct ka_heap_opts tracked = { .track = true };

static void a_tracked_heap_names_its_leaks_when_destroyed(struct kunit *test)
{
	struct ka_heap *heap = ka_heap_create("leaky", &tracked);
	struct ka_trap trap;

	KUNIT_ASSERT_TRUE(test, heap && accomplice(heap) && accomplice(heap));
	ka_trap_begin(&trap);
	ka_heap_destroy(heap);
	ka_trap_end(&trap);
	KUNIT_EXPECT_EQ(test, trap.count, 2);
	KUNIT_EXPECT_TRUE_MSG(test, strstr(trap.message, "leak: 2 objects") &&
			      strstr(trap.message, "from accomplice"), "%s", trap.message);
}

static void expect_flags(struct kunit *test, const char *name, const char *flags)
{
	const struct rows *rows = rows_of(test, KA_REPORT_CONTAINERS, "test");

	KUNIT_EXPECT_STREQ(test, rows->word[row_with(test, rows, 1, name)][7], flags);
}

static void slack_and_growth_are_flagged_once_they_last(struct kunit *test)
{
	ka_scoped(ints) roomy = {};
	ka_scoped(map) swelling = {};
	struct ka_heap *heap = test->priv;

	KUNIT_ASSERT_EQ(test, ints_reserve(&roomy, 1000, GFP_KERNEL), 0);
	for (int round = 0; round < 4; round++) {
		for (int i = round * 1000; i < round * 1000 + 1000; i++)
			KUNIT_ASSERT_EQ(test, map_put(&swelling, i, 0, GFP_KERNEL), 0);
		KUNIT_EXPECT_EQ(test, ka_publish(heap, "roomy", ints, &roomy, GFP_KERNEL), 0);
		ka_publish_bytes(heap, "swelling", map_used_size(&swelling), 0, GFP_KERNEL);
		ka_publish_bytes(heap, "once", round ? 9 : 8, 10, GFP_KERNEL);
		ka_publish_bytes(heap, "uneven", round == 1 ? 9 : round + 1, 10, GFP_KERNEL);
		KUNIT_EXPECT_EQ(test, ka_checkpoint("a round"), 0);
		expect_flags(test, "roomy", round < 2 ? "-" : "slack");
		expect_flags(test, "swelling", round < 3 ? "-" : "growing");
	}
	expect_flags(test, "once", "-");
	expect_flags(test, "uneven", "-");
	KUNIT_EXPECT_STREQ(test, rows_of(test, KA_REPORT_SUMMARY, "test")->word[0][11], "growing");
	map_release(&swelling);
	KUNIT_EXPECT_LT(test, number(rows_of(test, KA_REPORT_SUMMARY, "test"), 0, 10), -32000);
	ka_checkpoint("released");
	KUNIT_EXPECT_STREQ(test, rows_of(test, KA_REPORT_SUMMARY, "test")->word[0][11], "-");
	ka_unpublish(heap, "once");
	KUNIT_EXPECT_EQ(test, rows_of(test, KA_REPORT_CONTAINERS, "test")->len, 3);
}

static void published_names_are_checked_and_limited(struct kunit *test)
{
	char name[16];

	KUNIT_EXPECT_EQ(test, ka_publish_bytes(test->priv, "a\nb", 1, 1, GFP_KERNEL), -EINVAL);
	for (int i = 0; i <= 1024; i++) {
		snprintf(name, sizeof(name), "%d", i);
		KUNIT_ASSERT_EQ(test, ka_publish_bytes(test->priv, name, SIZE_MAX, 1, GFP_KERNEL),
				i < 1024 ? 0 : -ENOSPC);
	}
	KUNIT_EXPECT_EQ(test, ka_publish_bytes(test->priv, "7", 0, SIZE_MAX, GFP_KERNEL), 0);
	KUNIT_EXPECT_EQ(test, number(rows_of(test, KA_REPORT_CONTAINERS, "test"), 7, 4), 100);
}

static void count_line(const char *line, void *lines)
{
	++*(int *)lines;
}

static void read_or_churn(void *arg, unsigned int worker)
{
	struct kunit *test = arg;
	struct ka_heap *heap;
	int lines = 0;

	for (int round = 0; round < 40; round++) {
		heap = worker ? ka_heap_create("brief", &tracked) : NULL;
		if (heap) {
			void *obj = ka_alloc(test->priv, 50, GFP_KERNEL);

			ka_publish_bytes(heap, "c", 1, 2, GFP_KERNEL);
			ka_free(heap, ka_alloc(heap, 50, GFP_KERNEL));
			ka_heap_destroy(heap);
			ka_free(test->priv, obj);
		} else {
			ka_report(round % KA_REPORT_PARTS, count_line, &lines);
			KUNIT_EXPECT_EQ(test, ka_control(round % 2 ? "track * 1" : "track * 0"), 0);
			ka_checkpoint("busy");
		}
	}
	KUNIT_EXPECT_TRUE(test, worker || lines > 40);
}

static void it_can_be_read_while_heaps_come_and_go(struct kunit *test)
{
	in_parallel(read_or_churn, test);
	KUNIT_EXPECT_EQ(test, ka_control("track * off"), 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(the_columns_add_up),
	KUNIT_CASE(each_object_cache_has_a_line),
	KUNIT_CASE(a_name_stays_one_plain_word),
	KUNIT_CASE(commands_are_taken_as_typed_or_change_nothing),
	KUNIT_CASE(tracking_blames_the_users_function),
	KUNIT_CASE(a_tracked_heap_names_its_leaks_when_destroyed),
	KUNIT_CASE(slack_and_growth_are_flagged_once_they_last),
	KUNIT_CASE(published_names_are_checked_and_limited),
	KUNIT_CASE(it_can_be_read_while_heaps_come_and_go),
	{}
};

HEAP_SUITE(report, binned, cases);
HEAP_SUITE(report, system, cases);
