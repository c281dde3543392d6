// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The arena, alone and under arrays. */
#include "../support/owner.h"

#include <karena/array.h>

struct item {
	u64 a, b, c;
};

KA_DEFINE_ARRAY_IN(items, struct item, KA_ARENA);

struct block {
	u8 *bytes;
	size_t size, align;
};

struct model {
	struct block blocks[STEPS];
	size_t nr_blocks, depth;
	struct {
		struct ka_mark mark;
		size_t nr_blocks, used;
	} marks[8];
	struct ka_mark dead[32];	/* each above the position that its arena went back to */
	size_t nr_dead;
};

static void check_blocks(struct trial *trial, const struct model *model)
{
	for (size_t i = 0; i < model->nr_blocks; i++) {
		const struct block *block = &model->blocks[i];

		KUNIT_ASSERT_TRUE(trial->test,
				  IS_ALIGNED((unsigned long)block->bytes, block->align) &&
				  all_bytes(block->bytes, i, block->size));
	}
}

/* A new block, or a larger one for a block that is newer than every mark. */
static void add_or_grow(struct trial *trial, struct model *model)
{
	const size_t floor = model->depth ? model->marks[model->depth - 1].nr_blocks : 0;
	const size_t back = random_below(&trial->seed, 6);
	const bool grow = back < 3 && floor + back < model->nr_blocks;
	const size_t i = grow ? model->nr_blocks - 1 - back : model->nr_blocks;
	struct block *block = &model->blocks[i];
	size_t size;
	u8 *bytes;

	if (!grow)
		*block = (struct block){ NULL, 0, 1 << random_below(&trial->seed, back ? 5 : 14) };
	size = block->size + random_size(&trial->seed, random_below(&trial->seed, 8) ? 4 : 12);
	ATTEMPT(trial, (bytes = ka_arena_realloc(&trial->arena, block->bytes, block->size, size,
						 block->align, GFP_KERNEL | __GFP_ZERO)) ? 0 :
		-ENOMEM,
		check_blocks(trial, model));
	KUNIT_ASSERT_TRUE(trial->test, all_bytes(bytes + block->size, 0, size - block->size));
	memset(bytes + block->size, i, size - block->size);
	block->bytes = bytes;
	block->size = size;
	model->nr_blocks += !grow;
}

static void rewind_to(struct trial *trial, struct model *model, size_t to)
{
	check_blocks(trial, model);
	ka_arena_rewind(&trial->arena, model->marks[to].mark);
	KUNIT_ASSERT_EQ(trial->test, ka_arena_used(&trial->arena), model->marks[to].used);
	model->nr_blocks = model->marks[to].nr_blocks;
	while (--model->depth > to)
		if (model->marks[model->depth].used > model->marks[to].used)
			model->dead[model->nr_dead++ % ARRAY_SIZE(model->dead)] =
				model->marks[model->depth].mark;
	model->depth++;
}

static void try_a_dead_mark(struct trial *trial, struct model *model)
{
	const size_t i = random_below(&trial->seed, min(model->nr_dead, ARRAY_SIZE(model->dead)));

	EXPECT_MISUSE(trial->test, KA_MISUSE_MARK, "the mark is",
		      ka_arena_rewind(&trial->arena, model->dead[i]));
}

static void arena_trial(struct trial *trial)
{
	struct model *model = aligned_scrap(trial->test, sizeof(*model));
	struct ka_arena *arena = &trial->arena;
	const struct ka_arena_opts opts = { aligned_scrap(trial->test, 300) + 3, 297 };

	ka_arena_init_with(arena, test_heap, &opts);
	for (int step = 0; goes_on(step, STEPS); step++) {
		const u32 op = random_below(&trial->seed, 64);

		if (op < 6 && model->depth < ARRAY_SIZE(model->marks)) {
			model->marks[model->depth].mark = ka_arena_mark(arena);
			model->marks[model->depth].used = ka_arena_used(arena);
			model->marks[model->depth++].nr_blocks = model->nr_blocks;
		} else if (op < 10 && model->depth) {
			rewind_to(trial, model, random_below(&trial->seed, model->depth));
		} else if (op > 59 && model->nr_dead) {
			try_a_dead_mark(trial, model);
		} else if (op == 59 && model->depth > 3) {
			/* Forget the marks, which stay good, so that the dead ones pile up. */
			model->marks[0] = model->marks[model->depth - 1];
			model->depth = 1;
		} else if (op == 10) {
			check_blocks(trial, model);
			ka_arena_reset(arena);
			model->nr_blocks = 0;
			model->depth = 0;
		} else {
			add_or_grow(trial, model);
		}
	}
}

static void random_use_matches_a_model(struct kunit *test)
{
	run_trials(test, arena_trial);
}

static void *must_bump(struct kunit *test, struct ka_arena *arena, size_t size)
{
	void *block = ka_arena_alloc(arena, size, 8, GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, block);
	return memset(block, 0xee, size);
}

static void odd_requests_are_answered_at_once(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_PTR_EQ(test, ka_arena_alloc(&arena, 0, 8, GFP_KERNEL), ZERO_SIZE_PTR);
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, SIZE_MAX, 8, GFP_KERNEL));
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, KA_MAX_SIZE, 8, GFP_KERNEL));
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, 8, 0, GFP_KERNEL));
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, 8, 24, GFP_KERNEL));
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, 8, SIZE_MAX / 2 + 1, GFP_KERNEL));
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, 8, 8, GFP_KERNEL | __GFP_DMA));
		KUNIT_EXPECT_NULL(test, ka_arena_new_array(&arena, u64, SIZE_MAX / 4, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, ka_arena_allocated_size(&arena), round * 4096);
		must_bump(test, &arena, 8);
	}
}

static void typed_and_zeroed_blocks_are_zero_when_reused(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct owner *owners;

	must_bump(test, &arena, 2000);
	ka_arena_reset(&arena);
	KUNIT_EXPECT_TRUE(test, all_bytes(ka_arena_zalloc(&arena, 100, 1, GFP_KERNEL), 0, 100));
	KUNIT_EXPECT_EQ(test, *ka_arena_new(&arena, u64, GFP_KERNEL), 0);
	owners = ka_arena_new_array(&arena, struct owner, 3, GFP_KERNEL);
	KUNIT_EXPECT_EQ(test, value_of(&owners[2]), 0);
}

static void strings_are_copied_and_formatted(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	KUNIT_EXPECT_STREQ(test, ka_arena_strdup(&arena, "abc", GFP_KERNEL), "abc");
	KUNIT_EXPECT_STREQ(test, ka_arena_strndup(&arena, "abc", 2, GFP_KERNEL), "ab");
	KUNIT_EXPECT_NULL(test, ka_arena_strdup(&arena, NULL, GFP_KERNEL));
	for (int width = 126; width < 130; width++) {
		const char *str = ka_arena_printf(&arena, GFP_KERNEL, "%*d", width, 42);

		KUNIT_ASSERT_EQ(test, strlen(str), width);
		KUNIT_EXPECT_STREQ(test, str + width - 3, " 42");
	}
}

static void a_second_round_allocates_nothing(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	ka_arena_init(&arena, test_heap);
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < 300; i++)
			must_bump(test, &arena, i == 100 ? 100000 : 8 * i + 8);
		KUNIT_EXPECT_GE(test, ka_arena_used(&arena), 460392);
		KUNIT_EXPECT_EQ(test, ka_arena_peak(&arena), ka_arena_used(&arena));
		ka_arena_reset(&arena);
		KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), 0);
		KUNIT_EXPECT_GE(test, ka_arena_peak(&arena), 460392);
		ka_heap_fail_from(test_heap, 1);
	}
}

static void rounds_that_differ_do_not_pile_up(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	for (size_t round = 40; round; round--) {
		for (size_t i = 0; i < round; i++)
			must_bump(test, &arena, 8000);
		must_bump(test, &arena, 400000 - 1000 * round);
		KUNIT_ASSERT_LT(test, ka_arena_allocated_size(&arena),
				2 * ka_arena_peak(&arena) + 256 * KIB);
		ka_arena_reset(&arena);
	}
}

static void the_buffer_comes_first_and_the_cap_holds(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	u64 buffer[32];
	const struct ka_arena_opts opts = { buffer, sizeof(buffer), 10000 };
	size_t n = 0;

	ka_arena_init_with(&arena, test_heap, &opts);
	for (int round = 0; round < 2; round++) {
		KUNIT_EXPECT_PTR_EQ(test, must_bump(test, &arena, 200), (void *)buffer);
		KUNIT_EXPECT_TRUE(test, round || !stats_of(test_heap).peak_bytes);
		for (n = 0; ka_arena_alloc(&arena, 200, 8, GFP_KERNEL);)
			n++;
		KUNIT_EXPECT_GE(test, n, 46);
		KUNIT_EXPECT_LE(test, ka_arena_allocated_size(&arena), 10000);
		ka_arena_reset(&arena);
	}
}

static void bad_marks_are_refused(struct kunit *test)
{
	ka_scoped(ka_arena) other = {};
	ka_scoped(ka_arena) arena = {};
	struct ka_mark outer = ka_arena_mark(&arena), inner;
	size_t used;

	must_bump(test, &arena, 100);
	inner = ka_arena_mark(&arena);
	ka_arena_rewind(&arena, outer);
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "beyond the top", ka_arena_rewind(&arena, inner));
	must_bump(test, &arena, 500);
	used = ka_arena_used(&arena);
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "beyond the top", ka_arena_rewind(&arena, inner));
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "another arena",
		      ka_arena_rewind(&arena, ka_arena_mark(&other)));
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "another arena",
		      ka_arena_rewind(&arena, (struct ka_mark){}));
	KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), used);

	ka_arena_reset(&arena);
	must_bump(test, &arena, 500);
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "before a reset", ka_arena_rewind(&arena, outer));
	ka_arena_release(&arena);
	ka_arena_init(&arena, test_heap);
	ka_arena_mark(&arena);
	EXPECT_MISUSE(test, KA_MISUSE_MARK, "another arena", ka_arena_rewind(&arena, outer));
}

static void push_items(struct kunit *test, struct items *v, size_t n)
{
	while (n--)
		KUNIT_ASSERT_EQ(test, items_push(v, (struct item){ .b = items_len(v) }, GFP_KERNEL),
				0);
}

static void expect_items(struct kunit *test, const struct items *v, size_t n)
{
	KUNIT_ASSERT_EQ(test, items_len(v), n);
	for (size_t i = 0; i < n; i++)
		KUNIT_ASSERT_EQ(test, items_at(v, i)->b, i);
}

static void an_array_grows_in_place_and_stays_near_its_data(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct item *first;
	struct items v;

	ka_arena_init(&arena, test_heap);
	items_init(&v, &arena);
	push_items(test, &v, 1);
	first = items_data(&v);
	push_items(test, &v, 99);
	KUNIT_EXPECT_PTR_EQ(test, items_data(&v), first);
	push_items(test, &v, 9900);
	expect_items(test, &v, 10000);
	KUNIT_EXPECT_LT(test, ka_arena_allocated_size(&arena), 240000 * 7 / 5);
	KUNIT_EXPECT_EQ(test, stats_of(test_heap).live_objects, 1);
}

static void an_older_array_survives_growth_inside_a_mark(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct items empty, begun, inner;
	struct ka_mark outer, mark;

	ka_arena_init(&arena, test_heap);
	outer = ka_arena_mark(&arena);
	items_init(&empty, &arena);
	items_init(&begun, &arena);
	push_items(test, &begun, 3);

	mark = ka_arena_mark(&arena);
	items_init(&inner, &arena);
	push_items(test, &begun, 60);
	push_items(test, &empty, 60);
	ka_arena_mark(&arena);
	push_items(test, &inner, 60);
	ka_arena_rewind(&arena, mark);
	must_bump(test, &arena, 3000);
	expect_items(test, &begun, 63);
	expect_items(test, &empty, 60);

	ka_arena_rewind(&arena, outer);
	KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), 0);
}

static void scribble(struct kunit *test, struct ka_arena *arena)
{
	ka_arena_scope(arena);

	must_bump(test, arena, 1000);
}

static void a_scope_leaves_no_trace(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct item *first;
	struct items v;
	size_t used;

	items_init(&v, &arena);
	push_items(test, &v, 1);
	first = items_data(&v);
	used = ka_arena_used(&arena);
	scribble(test, &arena);
	KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), used);
	push_items(test, &v, 50);
	KUNIT_EXPECT_PTR_EQ(test, items_data(&v), first);
}

static void an_array_without_its_arena_is_reported(struct kunit *test)
{
	struct items v = {};
	int err = 0;

	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "no arena", err = items_reserve(&v, 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, err, -ENOMEM);
}

static void every_dead_mark_is_refused(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct ka_mark *live = aligned_scrap(test, 80 * sizeof(*live)), *dead = live + 40;

	for (int i = 0; i < 40; i++) {
		live[i] = ka_arena_mark(&arena);
		if (i % 2)
			must_bump(test, &arena, 50);
		dead[i] = ka_arena_mark(&arena);
		ka_arena_rewind(&arena, live[i]);
		must_bump(test, &arena, 300);
	}
	for (int top = 39; top >= 0; top -= 3) {
		ka_arena_mark(&arena);
		for (int i = 0; i < 40; i++)
			EXPECT_MISUSE(test, KA_MISUSE_MARK, "the mark is",
				      ka_arena_rewind(&arena, dead[i]));
		ka_arena_rewind(&arena, live[top]);
		must_bump(test, &arena, 20000);
	}
}

static void an_empty_arena_serves_what_fits_its_cap(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	u64 seed = 1;

	ka_arena_init_with(&arena, test_heap, &(struct ka_arena_opts){ .cap = 64 * KIB });
	for (int round = 0; round < 100; round++) {
		const size_t size = 1 + random_below(&seed, round % 2 ? 9000 : 64 * KIB - 128);
		size_t held;

		must_bump(test, &arena, size);
		while (ka_arena_alloc(&arena, size, 8, GFP_KERNEL))
			;
		ka_arena_reset(&arena);
		held = ka_arena_allocated_size(&arena);
		KUNIT_ASSERT_LE(test, held, 64 * KIB);
		KUNIT_ASSERT_NULL(test, ka_arena_alloc(&arena, 64 * KIB, 8, GFP_KERNEL));
		KUNIT_ASSERT_EQ(test, ka_arena_allocated_size(&arena), held);
	}
}

/* Blocks of any size, with scopes, an array that grows in place and one that grows in them. */
static void run_round(struct kunit *test, struct ka_arena *arena, u64 seed)
{
	struct items old, young;

	items_init(&old, arena);
	for (u32 left = random_below(&seed, 12); left; left--) {
		must_bump(test, arena, random_size(&seed, 12));
		if (random_below(&seed, 2)) {
			ka_arena_scope(arena);

			items_init(&young, arena);
			push_items(test, &young, random_below(&seed, 300));
			push_items(test, &old, random_below(&seed, 100));
			must_bump(test, arena, random_size(&seed, 10));
		}
	}
	ka_arena_reset(arena);
}

static void a_repeated_round_needs_no_heap(struct kunit *test)
{
	for (u64 seed = 1; seed <= STEPS / 10; seed++) {
		ka_scoped(ka_arena) arena = {};

		ka_arena_init(&arena, test_heap);
		ka_heap_fail_from(test_heap, 0);
		run_round(test, &arena, seed);
		ka_heap_fail_from(test_heap, 1);
		run_round(test, &arena, seed);
		run_round(test, &arena, seed);
	}
}

static void a_small_round_keeps_what_a_large_one_had(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	ka_arena_init(&arena, test_heap);
	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < 2000; i++)
			must_bump(test, &arena, 100);
		ka_arena_reset(&arena);
		ka_heap_fail_from(test_heap, 1);
		must_bump(test, &arena, 9000);
		KUNIT_EXPECT_NULL(test, ka_arena_alloc(&arena, MIB, 8, GFP_KERNEL));
		ka_arena_reset(&arena);
	}
}

static void a_reset_can_keep_only_so_much(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};

	ka_arena_init(&arena, test_heap);
	for (size_t most = 256 * KIB; most; most /= 3) {
		must_bump(test, &arena, 300 * KIB);
		for (int i = 0; i < 400; i++)
			must_bump(test, &arena, 1000);
		ka_arena_reset_keep(&arena, most);
		KUNIT_EXPECT_LE(test, ka_arena_allocated_size(&arena), most);
		KUNIT_EXPECT_GT(test, ka_arena_allocated_size(&arena) + 32 * KIB, most);
		KUNIT_EXPECT_EQ(test, ka_arena_used(&arena), 0);
	}
}

static void each_injected_failure_reaches_the_caller(struct kunit *test)
{
	for (unsigned long n = 1; n <= 6; n++) {
		ka_scoped(ka_arena) arena = {};
		int failures = 0;

		ka_arena_init(&arena, test_heap);
		ka_heap_fail_nth(test_heap, n);
		for (int i = 0; i < 2000; i++)
			failures += !ka_arena_alloc(&arena, 64, 8, GFP_KERNEL);
		KUNIT_EXPECT_EQ(test, failures, 1);
	}
}

/* Through @depth scopes. For an odd @n, the inner array is in a side chunk. */
static void hand_up(struct kunit *test, struct ka_arena *arena, struct items *out, int depth,
		    size_t n)
{
	ka_arena_scope(arena);
	struct items inner;

	must_bump(test, arena, 700);
	items_init(&inner, arena);
	if (depth > 1) {
		hand_up(test, arena, depth % 2 ? out : &inner, depth - 1, n);
	} else {
		if (n % 2)
			ka_arena_mark(arena);
		push_items(test, &inner, n);
	}
	if (items_len(&inner) && n % 3)
		items_move(out, &inner);
	else if (items_len(&inner))
		items_swap(&inner, out);
}

static void a_move_does_not_shorten_a_life(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct items out;

	for (size_t n = 1; n < 3000; n += n / 2 + 1) {
		for (int depth = 1; depth < 5; depth++) {
			const struct ka_mark mark = ka_arena_mark(&arena);

			items_init(&out, &arena);
			hand_up(test, &arena, &out, depth, n);
			scribble(test, &arena);
			must_bump(test, &arena, 100000);
			push_items(test, &out, n);
			expect_items(test, &out, 2 * n);
			ka_arena_rewind(&arena, mark);
			KUNIT_ASSERT_EQ(test, ka_arena_used(&arena), 0);
		}
	}
}

static void moves_inside_a_scope_go_with_that_scope(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct items lasting, brief;

	items_init(&lasting, &arena);
	hand_up(test, &arena, &lasting, 1, 10);
	for (int i = 0; i < 200; i++) {
		ka_arena_scope(&arena);

		items_init(&brief, &arena);
		hand_up(test, &arena, &brief, 1, 10);
	}
	expect_items(test, &lasting, 10);
	KUNIT_EXPECT_LT(test, ka_arena_used(&arena), 8 * KIB);
}

static void a_move_to_another_arena_is_refused(struct kunit *test)
{
	ka_scoped(ka_arena) scratch = {};
	ka_scoped(ka_arena) arena = {};
	struct items to, from, blank = {};

	items_init(&to, &arena);
	items_init(&from, &scratch);
	push_items(test, &from, 5);
	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "only a clone", items_move(&to, &from));
	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "only a clone", items_swap(&to, &from));
	items_move(&blank, &from);
	push_items(test, &blank, 5);
	expect_items(test, &blank, 10);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(random_use_matches_a_model),
	KUNIT_CASE(every_dead_mark_is_refused),
	KUNIT_CASE(an_empty_arena_serves_what_fits_its_cap),
	KUNIT_CASE(a_repeated_round_needs_no_heap),
	KUNIT_CASE(a_small_round_keeps_what_a_large_one_had),
	KUNIT_CASE(a_reset_can_keep_only_so_much),
	KUNIT_CASE(each_injected_failure_reaches_the_caller),
	KUNIT_CASE(a_move_does_not_shorten_a_life),
	KUNIT_CASE(moves_inside_a_scope_go_with_that_scope),
	KUNIT_CASE(a_move_to_another_arena_is_refused),
	KUNIT_CASE(odd_requests_are_answered_at_once),
	KUNIT_CASE(typed_and_zeroed_blocks_are_zero_when_reused),
	KUNIT_CASE(strings_are_copied_and_formatted),
	KUNIT_CASE(a_second_round_allocates_nothing),
	KUNIT_CASE(rounds_that_differ_do_not_pile_up),
	KUNIT_CASE(the_buffer_comes_first_and_the_cap_holds),
	KUNIT_CASE(bad_marks_are_refused),
	KUNIT_CASE(an_array_grows_in_place_and_stays_near_its_data),
	KUNIT_CASE(an_older_array_survives_growth_inside_a_mark),
	KUNIT_CASE(a_scope_leaves_no_trace),
	KUNIT_CASE(an_array_without_its_arena_is_reported),
	{}
};

HEAP_SUITE(arena, binned, cases);
