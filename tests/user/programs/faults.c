// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Commits the fault that its argument names, for ASan to report. */
#include <karena/array.h>
#include <karena/user/basics.h>

#include <stdlib.h>

KA_DEFINE_ARRAY(bytes, char);

static void **only_way_to_a_malloc;

int main(int argc, char **argv)
{
	ka_scoped(ka_arena) arena = {};
	ka_scoped(bytes) v = {};
	char *obj = ka_alloc(ka_default_heap, 64, GFP_KERNEL), *touch = obj + 63;
	char *block = ka_arena_alloc(&arena, 16, 1, GFP_KERNEL);

	only_way_to_a_malloc = ka_new(ka_default_heap, void *, GFP_KERNEL);
	*only_way_to_a_malloc = malloc(10);
	if (!ka_arena_alloc(&arena, 16, 1, GFP_KERNEL) || bytes_reserve(&v, 64, GFP_KERNEL) ||
	    bytes_push(&v, 1, GFP_KERNEL))
		return 2;

	if (!strcmp(argv[1], "overflow")) {
		touch = obj + 64;
	} else if (!strcmp(argv[1], "use_after_free")) {
		ka_free(ka_default_heap, obj);
		obj = ka_alloc(ka_default_heap, 64, GFP_KERNEL);
	} else if (!strcmp(argv[1], "arena_overflow")) {
		touch = block + 16;
	} else if (!strcmp(argv[1], "arena_reset")) {
		ka_arena_reset(&arena);
		touch = block;
	} else if (!strcmp(argv[1], "past_length")) {
		touch = bytes_at(&v, 0) + 1;
	}
	WRITE_ONCE(*touch, 1);
	return 0;
}
