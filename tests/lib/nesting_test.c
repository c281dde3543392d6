// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Arguments that live in their container, containers in containers, and C arrays as elements. */
#include "../support/owner.h"

#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/order.h>
#include <karena/set.h>
#include <karena/sorted_map.h>

#define OK(call)	KUNIT_ASSERT_EQ(test, call, 0)

struct peer {
	char name[8];
};

static void user_free(struct peer **user)
{
	ka_free_sensitive(test_heap, *user);
}

KA_DEFINE_MAP_IN(users, const char *, struct peer *, KA_HEAP(test_heap), KA_STRING_KEYS,
		 .destroy_value = user_free);
KA_DEFINE_SORTED_MAP_IN(roster, const char *, struct peer *, KA_HEAP(test_heap), KA_STRING_KEYS,
			.destroy_value = user_free);

static struct peer *new_user(struct kunit *test)
{
	return memcpy(must_alloc(test, sizeof(struct peer)), "eth0", 5);
}

static void a_key_may_be_inside_its_value(struct kunit *test)
{
	ka_scoped(roster) sorted = {};
	ka_scoped(users) m = {};
	struct peer *user;

	for (int i = 0; i < 2; i++) {
		user = new_user(test);
		OK(users_put(&m, user->name, user, GFP_KERNEL));
		user = new_user(test);
		OK(roster_put(&sorted, user->name, user, GFP_KERNEL));
	}
	KUNIT_EXPECT_TRUE(test, users_contains(&m, "eth0") && roster_contains(&sorted, "eth0"));
	user = new_user(test);
	KUNIT_ASSERT_EQ(test, users_exchange(&m, user->name, &user, GFP_KERNEL), 1);
	user_free(&user);
	KUNIT_EXPECT_TRUE(test, users_contains(&m, "eth0"));
}

static void put_ref(int **refs)
{
	--**refs;
}

KA_DEFINE_MAP_IN(counted, int *, int *, KA_HEAP(test_heap), .destroy_key = put_ref,
		 .destroy_value = put_ref, .counted_keys = true, .counted_values = true);
KA_DEFINE_SET(words, const char *, KA_OWNED_STRING_KEYS);
KA_DEFINE_SORTED_MAP(glossary, const char *, int, KA_OWNED_STRING_KEYS);

static void what_is_put_again_is_destroyed_only_if_it_is_counted(struct kunit *test)
{
	ka_scoped(glossary) sorted = {};
	ka_scoped(counted) m = {};
	ka_scoped(words) s = {};
	const char *word = ka_strdup(ka_default_heap, "word", GFP_KERNEL);
	int key_refs = 3, value_refs = 3;

	for (int i = 0; i < 3; i++) {
		OK(counted_put(&m, &key_refs, &value_refs, GFP_KERNEL));
		OK(words_put(&s, word, GFP_KERNEL));
	}
	KUNIT_EXPECT_TRUE(test, key_refs == 1 && value_refs == 1 && words_contains(&s, "word"));
	counted_release(&m);

	word = ka_strdup(ka_default_heap, "word", GFP_KERNEL);
	OK(glossary_put(&sorted, word, 1, GFP_KERNEL));
	OK(glossary_build(&sorted, glossary_data(&sorted), 1, GFP_KERNEL));
	OK(glossary_build(&sorted, &(struct glossary_entry){ word, 2 }, 1, GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, glossary_get_or(&sorted, "word", 0), 2);
}

KA_DEFINE_MAP_IN(ages, u64, u64, KA_HEAP(test_heap));
KA_DEFINE_ARRAY_IN(uncopyable, struct owner, KA_HEAP(test_heap), .destroy = owner_destroy);

static void a_value_to_exchange_may_be_in_the_map(struct kunit *test)
{
	ka_scoped(ages) m = {};

	OK(ages_put(&m, 0, 7, GFP_KERNEL));
	for (u64 key = 1; key < 100; key++)
		OK(ages_exchange(&m, key, ages_get(&m, key - 1), GFP_KERNEL));
	KUNIT_EXPECT_EQ(test, ages_get_or(&m, 99, 0), 7);
}

static void own_elements_that_cannot_be_copied_are_refused(struct kunit *test)
{
	ka_scoped(uncopyable) v = {};
	int err = 0;

	OK(uncopyable_push(&v, owner_of(1), GFP_KERNEL));
	EXPECT_MISUSE(test, KA_MISUSE_STORAGE, "needs a .copy hook",
		      err = uncopyable_append(&v, uncopyable_data(&v), 1, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, err == -EINVAL && uncopyable_len(&v) == 1);
}

struct node;
static void node_free(struct node **node);

KA_DEFINE_ARRAY_IN(kids, struct node *, KA_INLINE_THEN(4, KA_HEAP(test_heap)),
		   .destroy = node_free);

struct node {
	struct kids kids;
};

static void node_free(struct node **node)
{
	kids_release(&(*node)->kids);
	ka_free_sensitive(test_heap, *node);
}

static struct node *add_kid(struct kunit *test, struct node *parent)
{
	struct node *kid = memset(must_alloc(test, sizeof(*kid)), 0, sizeof(*kid));

	OK(kids_push(&parent->kids, kid, GFP_KERNEL));
	return kid;
}

static void a_container_can_be_moved_out_of_its_own_element(struct kunit *test)
{
	for (size_t n = 1; n < 9; n++) {
		struct node root = {}, *child = add_kid(test, &root);

		for (size_t i = 0; i < n; i++)
			add_kid(test, add_kid(test, child));
		kids_move(&root.kids, &child->kids);
		KUNIT_EXPECT_TRUE(test, kids_len(&root.kids) == n &&
				  kids_len(&(*kids_last(&root.kids))->kids) == 1);
		kids_release(&root.kids);
	}
}

struct tree;
static void tree_free(struct tree **tree);

KA_DEFINE_MAP_IN(tree, int, struct tree *, KA_HEAP(test_heap), .destroy_value = tree_free);

static void tree_free(struct tree **tree)
{
	if (*tree)
		tree_release(*tree);
	ka_free_sensitive(test_heap, *tree);
}

static void a_map_can_lose_the_keys_of_one_that_it_owns(struct kunit *test)
{
	for (int subtract = 0; subtract < 2; subtract++) {
		ka_scoped(tree) m = {};
		struct tree *kid = memset(must_alloc(test, sizeof(*kid)), 0, sizeof(*kid));

		for (int key = 0; key < 30; key++) {
			OK(tree_put(&m, key, key ? NULL : kid, GFP_KERNEL));
			if (key % 2 != subtract)
				OK(tree_put(kid, key, NULL, GFP_KERNEL));
		}
		(subtract ? tree_subtract : tree_intersect)(&m, kid);
		for (int key = 0; key < 30; key++)
			KUNIT_EXPECT_EQ(test, tree_contains(&m, key), key % 2);
	}
}

KA_DEFINE_ARRAY_IN(row, int, KA_OWN_HEAP);
KA_DEFINE_FIXED_ARRAY(pair, struct row, 2, .destroy = row_release, .copy = row_clone);
KA_DEFINE_MAP_IN(sheet, int, struct pair, KA_OWN_HEAP, .destroy_value = pair_release,
		 .copy_value = pair_clone);

/* One row of each pair is in its sheet's heap, and the other in a heap of its own. */
static void nested_clones_follow_the_container_around_them(struct kunit *test)
{
	struct ka_heap *source = ka_heap_create("source", NULL);
	struct ka_heap *apart = ka_heap_create("apart", NULL);
	struct sheet from, to;
	struct row loose = {};

	sheet_init(&from, source);
	sheet_init(&to, test_heap);
	for (int i = 0; i < 10; i++) {
		struct pair *pair = &sheet_find_or_add(&from, i / 2, NULL, GFP_KERNEL)->value;
		struct row *row = pair_emplace(pair, GFP_KERNEL);

		row_init(row, i % 2 ? apart : source);
		OK(row_resize(row, 5, GFP_KERNEL));
	}
	OK(row_clone(&loose, pair_at(sheet_get(&from, 0), 0), GFP_KERNEL));
	KUNIT_EXPECT_NULL(test, loose.heap);
	row_release(&loose);

	ka_heap_fail_from(ka_default_heap, 1);
	OK(sheet_clone(&to, &from, GFP_KERNEL));
	sheet_clear(&to);
	OK(sheet_union(&to, &from, GFP_KERNEL));
	sheet_release(&from);
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(source), 0);
	KUNIT_EXPECT_EQ(test, stats_of(apart).live_objects, 5);
	sheet_release(&to);
	KUNIT_EXPECT_EQ(test, ka_heap_destroy(apart), 0);
}

KA_DEFINE_ARRAY_IN(line, int, KA_ARENA);
KA_DEFINE_CHUNKED_ARRAY_IN(page_of, struct line, KA_ARENA, .copy = line_clone);

static void clone_from_a_scope(struct kunit *test, struct ka_arena *arena, struct page_of *out)
{
	ka_arena_scope(arena);
	struct page_of lines;

	page_of_init(&lines, arena);
	OK(page_of_resize(&lines, 3, GFP_KERNEL));
	ka_chunked_array_for_each(page_of, &lines, line) {
		line_init(line, arena);
		OK(line_push(line, 7, GFP_KERNEL));
	}
	OK(page_of_clone(out, &lines, GFP_KERNEL));
}

static void nested_clones_in_an_arena_live_as_long_as_the_copy(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct page_of out;

	page_of_init(&out, &arena);
	clone_from_a_scope(test, &arena, &out);
	for (int i = 0; i < 20; i++)
		KUNIT_ASSERT_NOT_NULL(test, ka_arena_zalloc(&arena, 1000, 8, GFP_KERNEL));
	ka_chunked_array_for_each(page_of, &out, line)
		KUNIT_EXPECT_EQ(test, line_get_or(line, 0, 0), 7);
}

static void move_from_a_scope(struct kunit *test, struct ka_arena *arena, struct page_of *out)
{
	ka_arena_scope(arena);
	struct page_of lines;

	page_of_init(&lines, arena);
	line_init(page_of_emplace(&lines, GFP_KERNEL), arena);
	page_of_move(out, &lines);
	OK(line_resize(page_of_at(out, 0), 10, GFP_KERNEL));
	*line_at(page_of_at(out, 0), 0) = 7;
}

static void nested_containers_that_were_moved_may_grow(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	struct page_of out;
	struct ka_mark mark;

	page_of_init(&out, &arena);
	mark = ka_arena_mark(&arena);
	move_from_a_scope(test, &arena, &out);
	for (size_t len = 100; len <= 1000; len *= 10) {
		KUNIT_ASSERT_NOT_NULL(test, ka_arena_zalloc(&arena, 1000, 8, GFP_KERNEL));
		OK(line_resize(page_of_at(&out, 0), len, GFP_KERNEL));
		ka_arena_rewind(&arena, mark);
		for (int i = 0; i < 20; i++)
			KUNIT_ASSERT_NOT_NULL(test, ka_arena_zalloc(&arena, 400, 8, GFP_KERNEL));
		KUNIT_EXPECT_EQ(test, line_get_or(page_of_at(&out, 0), 0, 0), 7);
	}
}

KA_DEFINE_SORTED_MAP_IN(own, int, int, KA_OWN_HEAP);
KA_DEFINE_SORTED_MAP_IN(scratchless, int, int, KA_ARENA);

/* Each key comes three times, and the last must stay. */
static void a_build_borrows_from_its_own_storage_alone(struct kunit *test)
{
	ka_scoped(ka_arena) arena = {};
	ka_scoped(own) a = { .heap = test_heap };
	struct own_entry *entries = aligned_scrap(test, 600 * sizeof(*entries));
	struct scratchless b;

	ka_arena_init(&arena, test_heap);
	scratchless_init(&b, &arena);
	ka_heap_fail_from(ka_default_heap, 1);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 600; i++)
			entries[i] = (struct own_entry){
				i * 77 % 200 * (round + 1), i / 200 + round
			};
		OK(own_build(&a, entries, 600, GFP_KERNEL));
		OK(scratchless_build(&b, (void *)entries, 600, GFP_KERNEL));
	}
	KUNIT_EXPECT_TRUE(test, own_len(&a) == 300 && scratchless_len(&b) == 300);
	for (int key = 0; key < 400; key++) {
		const int want = key % 2 ? key < 200 ? 2 : -1 : 3;

		KUNIT_ASSERT_TRUE(test, own_get_or(&a, key, -1) == want &&
				  scratchless_get_or(&b, key, -1) == want);
	}
}

static bool mac_less(const u8 (*a)[6], const u8 (*b)[6], void *ctx)
{
	return memcmp(a, b, sizeof(*a)) < 0;
}

KA_DEFINE_ARRAY_IN(macs, u8[6], KA_HEAP(test_heap));
KA_DEFINE_SPARSE_ARRAY_IN(ports, u8[6], KA_HEAP(test_heap));
KA_DEFINE_CHUNKED_ARRAY_IN(history, u8[6], KA_HEAP(test_heap));
KA_DEFINE_SET_IN(known, u8[6], KA_HEAP(test_heap), .siphash = true);
KA_DEFINE_MAP_IN(peers, u8[6], u8[6], KA_HEAP(test_heap));
KA_DEFINE_SORTED_MAP_IN(by_mac, u8[6], int, KA_HEAP(test_heap));
KA_DEFINE_VIEW(mac_view, u8[6]);
KA_DEFINE_ORDER(mac_order, mac_view, mac_less);

/* Each is also given its own newest element, which growth moves. */
static void c_arrays_are_elements_of_sequences(struct kunit *test)
{
	ka_scoped(history) c = {};
	ka_scoped(ports) s = {};
	ka_scoped(macs) v = {};
	static const u8 first[6] = { 1, 2, 3, 4, 5, 0 };
	struct mac_view all;

	OK(macs_push(&v, first, GFP_KERNEL) + ports_add(&s, first, GFP_KERNEL));
	for (int i = 1; i < 100; i++) {
		OK(macs_push(&v, *macs_last(&v), GFP_KERNEL));
		(*macs_last(&v))[5] = 100 - i;
		KUNIT_ASSERT_EQ(test, ports_add(&s, *ports_at(&s, i - 1), GFP_KERNEL), i);
		OK(history_push(&c, first, GFP_KERNEL));
	}
	OK(memcmp(ports_at(&s, 99), first, 6) | memcmp(history_last(&c), first, 6));
	KUNIT_EXPECT_EQ(test, macs_push_unique(&v, first, GFP_KERNEL), -EEXIST);
	KUNIT_EXPECT_EQ(test, macs_find(&v, *macs_at(&v, 40)), 40);
	KUNIT_EXPECT_EQ(test, macs_get_or(&v, 1, first)[5] + macs_get_or(&v, 100, first)[5], 99);
	all = ka_view_of(mac_view, macs, &v);
	mac_order_sort(all, NULL);
	for (size_t i = 0; i < 100; i++)
		KUNIT_EXPECT_EQ(test, mac_order_lower_bound(mac_view_as_const(all), all.data[i],
							    NULL), i);
}

static void c_arrays_are_keys_and_values(struct kunit *test)
{
	ka_scoped(by_mac) sorted = {};
	ka_scoped(known) s = {};
	ka_scoped(peers) m = {};
	ka_scoped(macs) v = {};
	u8 mac[6] = {}, last[6] = {};

	OK(peers_put(&m, mac, (u8[6]) { 9 }, GFP_KERNEL));
	for (int i = 1; i < 100; i++) {
		memcpy(last, mac, sizeof(mac));
		mac[0] = i / 10;
		mac[5] = i % 10;
		OK(peers_put(&m, mac, *peers_get(&m, last), GFP_KERNEL));
		OK(known_add(&s, mac, GFP_KERNEL) + by_mac_put(&sorted, mac, i, GFP_KERNEL));
	}
	KUNIT_EXPECT_TRUE(test, peers_len(&m) == 100 && peers_get_or(&m, mac, last)[0] == 9);
	KUNIT_EXPECT_TRUE(test, known_remove(&s, last) && by_mac_find(&sorted, last) == 97);
	OK(ka_set_keys(known, &s, macs, &v, GFP_KERNEL));
	KUNIT_EXPECT_TRUE(test, macs_contains(&v, mac) && !macs_contains(&v, last));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(a_key_may_be_inside_its_value),
	KUNIT_CASE(what_is_put_again_is_destroyed_only_if_it_is_counted),
	KUNIT_CASE(a_value_to_exchange_may_be_in_the_map),
	KUNIT_CASE(own_elements_that_cannot_be_copied_are_refused),
	KUNIT_CASE(a_container_can_be_moved_out_of_its_own_element),
	KUNIT_CASE(nested_clones_follow_the_container_around_them),
	KUNIT_CASE(nested_clones_in_an_arena_live_as_long_as_the_copy),
	KUNIT_CASE(nested_containers_that_were_moved_may_grow),
	KUNIT_CASE(a_map_can_lose_the_keys_of_one_that_it_owns),
	KUNIT_CASE(a_build_borrows_from_its_own_storage_alone),
	KUNIT_CASE(c_arrays_are_elements_of_sequences),
	KUNIT_CASE(c_arrays_are_keys_and_values),
	{}
};

HEAP_SUITE(nesting, binned, cases);
