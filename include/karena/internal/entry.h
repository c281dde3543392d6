/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the set, the map and the sorted map share: their options, and the calls
 * that need only three things of a container. An entry starts with its key.
 *
 *	__name_lookup(c, &key)			the entry, or NULL
 *	__name_claim(c, &key, &entry, gfp)	0 if found, 1 if new and unwritten, or an errno
 *	__name_unlink(c, &key, &out)		moves the entry out, if there is one
 */
#ifndef _KARENA_INTERNAL_ENTRY_H
#define _KARENA_INTERNAL_ENTRY_H

#include <karena/array.h>
#include <karena/keys.h>

/* The options, and __name_hooks() for whole entries. @value_of finds an entry's value. */
#define __KA_ENTRY(name, value_of, ...)								\
static_assert(sizeof(#__VA_ARGS__) > 1 || __ka_is_word(name##_key_t),				\
	      "keys of " #name " are not integers or pointers, so it needs .hash and .equal "	\
	      "hooks, or .less if it is sorted");						\
												\
static const struct {										\
	void (*hash)(struct ka_hasher *h, const name##_key_t *key);				\
	bool (*equal)(const name##_key_t *a, const name##_key_t *b);				\
	bool (*less)(const name##_key_t *a, const name##_key_t *b);				\
	void (*destroy_key)(name##_key_t *key);							\
	int (*copy_key)(name##_key_t *to, const name##_key_t *from, gfp_t gfp);			\
	void (*destroy_value)(name##_value_t *value);						\
	int (*copy_value)(name##_value_t *to, const name##_value_t *from, gfp_t gfp);		\
	bool siphash;										\
} __##name##_options = { __VA_ARGS__ };								\
												\
__KA_PREDICATE(name)										\
												\
static __ka_hot void __##name##_drop_key(name##_key_t *key)					\
{												\
	if (__##name##_options.destroy_key)							\
		__##name##_options.destroy_key(key);						\
}												\
												\
static __ka_hot void __##name##_drop_value(name##_value_t *value)				\
{												\
	if (__##name##_options.destroy_value)							\
		__##name##_options.destroy_value(value);					\
}												\
												\
static __ka_inline void __##name##_destroy_elem(void *entry)					\
{												\
	__##name##_drop_value(value_of((name##_elem_t *)entry));				\
	__##name##_drop_key(entry);								\
}												\
												\
static __ka_inline int __##name##_copy_elem(void *to, const void *from, gfp_t gfp)		\
{												\
	const __typeof__(__##name##_options) *o = &__##name##_options;				\
	int err = 0;										\
												\
	__builtin_memcpy(to, from, sizeof(name##_elem_t));					\
	if (o->copy_key)									\
		err = o->copy_key(__builtin_memset(to, 0, sizeof(name##_key_t)), from, gfp);	\
	if (err || !o->copy_value)								\
		return err;									\
	err = o->copy_value(__builtin_memset(value_of((name##_elem_t *)to), 0,			\
					     sizeof(name##_value_t)),				\
			    value_of((name##_elem_t *)from), gfp);				\
	if (err)										\
		__##name##_drop_key(to);							\
	return err;										\
}												\
												\
static __ka_hot struct ka_hooks __##name##_hooks(void)						\
{												\
	const __typeof__(__##name##_options) *o = &__##name##_options;				\
												\
	return (struct ka_hooks){								\
		o->destroy_key || o->destroy_value ? __##name##_destroy_elem : NULL,		\
		o->copy_key || o->copy_value ? __##name##_copy_elem : NULL,			\
		NULL, sizeof(name##_elem_t),							\
	};											\
}												\
												\
static __ka_hot struct ka_hooks __##name##_copying_hooks(void)					\
{												\
	const __typeof__(__##name##_options) *o = &__##name##_options;				\
												\
	__ka_forbid(__ka_uncopyable(o->destroy_key, o->copy_key) ||				\
		    __ka_uncopyable(o->destroy_value, o->copy_value), name##_needs_copy,	\
		    "copying " #name " needs a copy hook for each destroy hook");		\
	return __##name##_hooks();								\
}

#define __ka_value_of(entry)	(&(entry)->value)
#define __ka_no_value(entry)	((void *)(entry))

#define __KA_PAIR(name, key_type, value_type, ...)			\
typedef __typeof__(key_type) name##_key_t;				\
typedef __typeof__(value_type) name##_value_t;				\
									\
struct name##_entry {							\
	name##_key_t key;						\
	name##_value_t value;						\
};									\
									\
typedef struct name##_entry name##_elem_t;				\
__KA_ENTRY(name, __ka_value_of, __VA_ARGS__)

/* The calls that look only at keys. @for_each is the container's loop. */
#define __KA_KEY_CALLS(name, for_each)								\
static __ka_hot bool name##_contains(const struct name *c, name##_key_t key)			\
{												\
	return __##name##_lookup(c, &key);							\
}												\
												\
static __ka_hot int name##_find(const struct name *c, name##_key_t key)				\
{												\
	const name##_elem_t *entry = __##name##_lookup(c, &key);				\
												\
	return entry ? (int)name##_index_of(c, entry) : -ENOENT;				\
}												\
												\
__ka_allocator(__ka_inline, name##_elem_t *, name##_find_or_add, (c, key, added, gfp),		\
	       struct name *c, name##_key_t key, bool *added, gfp_t gfp)			\
{												\
	name##_elem_t *entry;									\
	const int fresh = __##name##_claim(c, &key, &entry, gfp);				\
												\
	if (added)										\
		*added = fresh > 0;								\
	if (fresh > 0)										\
		*(name##_key_t *)__builtin_memset(entry, 0, sizeof(*entry)) = key;		\
	return fresh < 0 ? NULL : entry;							\
}												\
												\
static __ka_inline bool name##_take(struct name *c, name##_key_t key, name##_elem_t *out)	\
{												\
	return __##name##_unlink(c, &key, out);							\
}												\
												\
static __ka_hot bool name##_remove(struct name *c, name##_key_t key)				\
{												\
	name##_elem_t entry;									\
												\
	if (!__##name##_unlink(c, &key, &entry))						\
		return false;									\
	ka_destroy(__##name##_hooks(), &entry);							\
	return true;										\
}												\
												\
static __ka_inline bool __##name##_is_in(const name##_elem_t *entry, void *c)			\
{												\
	return __##name##_lookup(c, (const name##_key_t *)entry);				\
}												\
												\
static __ka_inline bool __##name##_is_not_in(const name##_elem_t *entry, void *c)		\
{												\
	return !__##name##_is_in(entry, c);							\
}												\
												\
static __ka_inline size_t __##name##_count_missing(const struct name *c, const struct name *from) \
{												\
	size_t missing = 0;									\
												\
	for_each(name, c, entry)								\
		missing += __##name##_is_not_in(entry, (void *)from);				\
	return missing;										\
}												\
												\
static __ka_inline bool name##_is_subset(const struct name *c, const struct name *of)		\
{												\
	return name##_len(c) <= name##_len(of) && !__##name##_count_missing(c, of);		\
}												\
												\
static __ka_inline void name##_intersect(struct name *c, const struct name *with)		\
{												\
	name##_remove_if(c, __##name##_is_not_in, (void *)with);				\
}												\
												\
static __ka_inline void name##_subtract(struct name *c, const struct name *other)		\
{												\
	if (c == other)										\
		name##_clear(c);								\
	else											\
		name##_remove_if(c, __##name##_is_in, (void *)other);				\
}

/* The calls of a map that know about values. */
#define __KA_VALUE_CALLS(name)									\
static __ka_hot name##_value_t *name##_get(const struct name *c, name##_key_t key)		\
{												\
	name##_elem_t *entry = __##name##_lookup(c, &key);					\
												\
	return entry ? &entry->value : NULL;							\
}												\
												\
static __ka_hot name##_value_t									\
name##_get_or(const struct name *c, name##_key_t key, name##_value_t fallback)			\
{												\
	const name##_elem_t *entry = __##name##_lookup(c, &key);				\
												\
	return entry ? entry->value : fallback;							\
}												\
												\
static __ka_hot int __must_check								\
name##_exchange(struct name *c, name##_key_t key, name##_value_t *value, gfp_t gfp)		\
{												\
	const name##_value_t given = *value;							\
	name##_elem_t *entry;									\
	const int fresh = __##name##_claim(c, &key, &entry, gfp);				\
												\
	if (ka_unlikely(fresh < 0))								\
		return fresh;									\
	if (fresh) {										\
		entry->key = key;								\
	} else {										\
		*value = entry->value;								\
		__##name##_drop_key(&key);							\
	}											\
	entry->value = given;									\
	return !fresh;										\
}												\
												\
__ka_allocator(__ka_inline, int, name##_put, (c, key, value, gfp),				\
	       struct name *c, name##_key_t key, name##_value_t value, gfp_t gfp)		\
{												\
	const int replaced = name##_exchange(c, key, &value, gfp);				\
												\
	if (replaced <= 0)									\
		return replaced;								\
	__##name##_drop_value(&value);								\
	return 0;										\
}												\
												\
__ka_allocator(__ka_inline, int, name##_add, (c, key, value, held, gfp),			\
	       struct name *c, name##_key_t key, name##_value_t value, name##_value_t **held,	\
	       gfp_t gfp)									\
{												\
	name##_elem_t *entry;									\
	const int fresh = __##name##_claim(c, &key, &entry, gfp);				\
												\
	if (fresh < 0)										\
		return fresh;									\
	if (fresh)										\
		*entry = (name##_elem_t){ key, value };						\
	if (held)										\
		*held = &entry->value;								\
	return fresh ? 0 : -EEXIST;								\
}

/* Append a copy of @part, an expression in "entry", for each entry; or change nothing. */
#define __ka_export(for_each, name, container, part, array, v, gfp) ({				\
	const struct name *__ka_from = (container);						\
	struct array *__ka_to = (v);								\
	const size_t __ka_had = array##_len(__ka_to);						\
	const gfp_t __ka_gfp = (gfp);								\
	int __ka_err = ka_array_expand(__##array##_ref(__ka_to), name##_len(__ka_from), __ka_gfp); \
												\
	for_each(name, __ka_from, entry) {							\
		const array##_elem_t *__ka_part = (part);					\
												\
		if (__ka_err)									\
			break;									\
		__ka_err = ka_array_push_copy(__##array##_ref(__ka_to),				\
					      __##array##_copying_hooks(),			\
					      __ka_part, __ka_gfp);				\
	}											\
	if (__ka_err)										\
		array##_truncate(__ka_to, __ka_had);						\
	__ka_err;										\
})

#endif
