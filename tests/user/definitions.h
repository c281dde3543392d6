/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* One definition of each kind, none of them used. "all" adds lines that must not compile. */
#include <karena/array.h>
#include <karena/bit_array.h>
#include <karena/chunked_array.h>
#include <karena/map.h>
#include <karena/order.h>
#include <karena/set.h>
#include <karena/sorted_map.h>
#include <karena/sparse_array.h>

struct point {
	char x;
	int y;
};

bool int_less(const int *a, const int *b, void *ctx);

KA_DEFINE_ARRAY(ints, int);
KA_DEFINE_INLINE_ARRAY(points, struct point, 4);
KA_DEFINE_ARRAY_IN(rows, struct ints, KA_ARENA, .destroy = ints_release);
KA_DEFINE_VIEW(view, int);
KA_DEFINE_STATIC_ARRAY(trio, view, 3);
KA_DEFINE_ORDER(rising, view, int_less);
KA_DEFINE_BIT_ARRAY(bits);
KA_DEFINE_SPARSE_ARRAY(handles, void *);
KA_DEFINE_CHUNKED_ARRAY(samples, struct point);
KA_DEFINE_SET(seen, const void *);
KA_DEFINE_MAP(ages, const char *, u32, KA_OWNED_STRING_KEYS);
KA_DEFINE_SORTED_MAP(ranks, int, struct point);
KA_DEFINE_MAP(interned, char *, u8[6], KA_ADDRESS_KEYS, /* a trailing comma */);
KA_DEFINE_SORTED_MAP_IN(peers, u8[6], int, KA_INLINE(2));

/* A heap may have the name of a generated function's parameter. */
extern struct ka_heap *c;
KA_DEFINE_ARRAY_IN(in_c, int, KA_HEAP(c));
