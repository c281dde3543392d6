// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Calls with elements of 4 KiB. It is compiled with a limit on frames that one copy fits. */
#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/order.h>
#include <karena/sorted_map.h>

struct big {
	char bytes[4096];
};

static void destroy(struct big *big)
{
	ka_free(ka_default_heap, *(void **)big);
}

static int copy(struct big *to, const struct big *from, gfp_t gfp)
{
	return 0;
}

static bool less(const struct big *a, const struct big *b, void *ctx)
{
	return memcmp(a, b, sizeof(*a)) < 0;
}

KA_DEFINE_ARRAY_IN(array, struct big, KA_INLINE(2), .destroy = destroy, .copy = copy);
KA_DEFINE_SPARSE_ARRAY(sparse, struct big, .destroy = destroy, .copy = copy);
KA_DEFINE_CHUNKED_ARRAY(chunked, struct big, .destroy = destroy, .copy = copy);
KA_DEFINE_MAP(map, int, struct big, .destroy_value = destroy, .copy_value = copy);
KA_DEFINE_SORTED_MAP(sorted, int, struct big, .destroy_value = destroy, .copy_value = copy);
KA_DEFINE_VIEW(view, struct big);
KA_DEFINE_ORDER(order, view, less);

#define CALL(type, call, ...)							\
	void type##_##call##_once(struct type *c, struct type *other, struct big *big) \
	{									\
		type##_##call(c, ##__VA_ARGS__);				\
	}

#define MAP_CALLS(type)					\
	CALL(type, put, 1, *big, GFP_KERNEL)		\
	CALL(type, add, 1, *big, NULL, GFP_KERNEL)	\
	CALL(type, exchange, 1, big, GFP_KERNEL)	\
	CALL(type, remove, 1)				\
	CALL(type, union, other, GFP_KERNEL)

#pragma GCC diagnostic ignored "-Wunused-result"

CALL(array, push, *big, GFP_KERNEL)
CALL(array, insert, 0, *big, GFP_KERNEL)
CALL(array, remove, 0)
CALL(array, swap_remove, 0)
CALL(array, move, other)
CALL(sparse, add, *big, GFP_KERNEL)
CALL(sparse, remove, 0)
CALL(chunked, push, *big, GFP_KERNEL)
MAP_CALLS(map)
CALL(map, sort_by_value, less, NULL)
MAP_CALLS(sorted)
CALL(sorted, build, (void *)big, 1, GFP_KERNEL)

void sort(struct view v)
{
	order_sort(v, NULL);
}
