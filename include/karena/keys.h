/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Ready-made keys for sets, maps and sorted maps. Each macro is a list of options
 * for a definition, such as KA_DEFINE_MAP(counts, const char *, u32, KA_STRING_KEYS).
 */
#ifndef _KARENA_KEYS_H
#define _KARENA_KEYS_H

#include <karena/hash.h>
#include <karena/heap.h>

/* For const char * keys that outlive their entries. */
#define KA_STRING_KEYS							\
	.hash = ka_string_hash, .equal = ka_string_equal, .less = ka_string_less, \
	.const_strings = NULL

/* For const char * keys from ka_strdup(ka_default_heap, ...). Any string can look one up. */
#define KA_OWNED_STRING_KEYS						\
	KA_STRING_KEYS, .destroy_key = ka_string_destroy, .copy_key = ka_string_copy

/* For pointers to characters that are compared by address, as keys or as an array's elements. */
#define KA_ADDRESS_KEYS	.by_address = true

/* For struct ka_bytes keys, whose bytes outlive their entries. */
#define KA_BYTES_KEYS							\
	.hash = ka_bytes_hash, .equal = ka_bytes_equal, .less = ka_bytes_less

struct ka_bytes {
	const void *data;
	size_t len;
};

static inline void ka_string_hash(struct ka_hasher *h, const char *const *key)
{
	ka_hash_string(h, *key);
}

static inline bool ka_string_equal(const char *const *a, const char *const *b)
{
	return !strcmp(*a, *b);
}

static inline bool ka_string_less(const char *const *a, const char *const *b)
{
	return strcmp(*a, *b) < 0;
}

static inline void ka_string_destroy(const char **key)
{
	ka_free(ka_default_heap, *key);
}

static inline int ka_string_copy(const char **to, const char *const *from, gfp_t gfp)
{
	*to = ka_strdup(ka_default_heap, *from, gfp);
	return *to || !*from ? 0 : -ENOMEM;
}

static inline void ka_bytes_hash(struct ka_hasher *h, const struct ka_bytes *key)
{
	ka_hash_bytes(h, key->data, key->len);
}

static inline bool ka_bytes_equal(const struct ka_bytes *a, const struct ka_bytes *b)
{
	return a->len == b->len && (!a->len || !memcmp(a->data, b->data, a->len));
}

static inline bool ka_bytes_less(const struct ka_bytes *a, const struct ka_bytes *b)
{
	const size_t common = a->len < b->len ? a->len : b->len;
	const int order = common ? memcmp(a->data, b->data, common) : 0;

	return order ? order < 0 : a->len < b->len;
}

#endif
