/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped array, which is the only thing that implements storage. A typed
 * function makes a ka_ref and passes it here; its layout is a constant, so these
 * functions fold to what that one type needs. Growth is in lib/array.c.
 */
#ifndef _KARENA_INTERNAL_ARRAY_H
#define _KARENA_INTERNAL_ARRAY_H

#include <karena/internal/element.h>
#include <karena/misuse.h>
#include <karena/storage.h>

/* With a @cap of 0 it owns no memory, and any elements are in the container's room. */
struct ka_array {
	void *data;
	u32 len, cap;
};

struct ka_layout {
	u32 size, align;
	u32 room;
	enum ka_supply supply;
	bool sanitized;	/* as the type's user was compiled, whatever the library was */
};

struct ka_ref {
	struct ka_array *raw;
	const struct ka_layout *layout;
	void *room;
	void *home;	/* a heap or a tenancy */
};

#define __KA_LAYOUT(id, storage, type, n)							\
	static_assert(sizeof(type) && sizeof(type) <= KA_MAX_LEN && (size_t)(n) <= KA_MAX_LEN,	\
		      "a container cannot hold this");						\
	static const struct ka_layout id = {							\
		sizeof(type), __alignof__(type), n, __KA_SUPPLY(storage), KA_SANITIZED		\
	}

#define __KA_REF(storage, c, array, layout, room)					\
	((struct ka_ref){								\
		(struct ka_array *)&(c)->array, &(layout),				\
		(void *)__KA_ROOM_AT(storage, (c)->room), (void *)__KA_HOME(storage, c)	\
	})

/*
 * These take the array by value, with @data filled in, so that the caller's can
 * stay in registers. They fail by returning no @data and an errno as @len.
 */
struct ka_array __ka_array_grow(struct ka_array array, const struct ka_layout *layout,
				void *home, size_t extra, gfp_t gfp);
struct ka_array __ka_array_fit(struct ka_array array, const struct ka_layout *layout,
			       void *home, size_t cap, gfp_t gfp);
void __ka_array_show(struct ka_array array, size_t size, size_t was, size_t now);

int __must_check __ka_array_insert(struct ka_ref ref, size_t at, const void *elems, size_t n,
				   gfp_t gfp);
int __must_check __ka_array_shrink(struct ka_ref ref, gfp_t gfp);
size_t __must_check __ka_array_adopt(struct ka_ref ref, struct ka_ref spare, size_t extra);
void *__must_check __ka_array_detach(struct ka_ref ref, size_t *len, gfp_t gfp);
__printf(3, 4) int __must_check __ka_array_printf(struct ka_ref ref, gfp_t gfp,
						  const char *fmt, ...);

static __always_inline bool ka_is_sanitized(const struct ka_layout *layout)
{
	return KA_MAY_SANITIZE && layout->sanitized;
}

static __always_inline bool ka_array_in_room(struct ka_ref ref)
{
	return ref.layout->supply == KA_SUPPLY_NONE || (ref.layout->room && !ref.raw->cap);
}

static __always_inline void *ka_array_data(struct ka_ref ref)
{
	return ka_array_in_room(ref) ? ref.room : ref.raw->data;
}

static __always_inline size_t ka_array_capacity(struct ka_ref ref)
{
	return ka_array_in_room(ref) ? ref.layout->room : ref.raw->cap;
}

static __always_inline size_t ka_array_allocated(struct ka_ref ref)
{
	return (size_t)ref.raw->cap * ref.layout->size;
}

/* For an array that has storage. */
static __always_inline void *ka_array_slot(struct ka_ref ref, size_t index)
{
	return (char *)ka_array_data(ref) + index * ref.layout->size;
}

static __always_inline void *ka_array_get(struct ka_ref ref, size_t index)
{
	return index < ref.raw->len ? ka_array_slot(ref, index) : NULL;
}

static __always_inline void *ka_array_at(struct ka_ref ref, size_t index, const char *call)
{
	return ka_check_range(call, index, 1, ref.raw->len) ? ka_array_slot(ref, index) : NULL;
}

/* The one door for the length, so that a sanitizer sees a read past it. */
static __always_inline void ka_array_set_len(struct ka_ref ref, size_t len)
{
	if (ka_is_sanitized(ref.layout))
		__ka_array_show(*ref.raw, ref.layout->size, ref.raw->len, len);
	ref.raw->len = len;
}

static __always_inline struct ka_array ka_array_value(struct ka_ref ref)
{
	return (struct ka_array){ ka_array_data(ref), ref.raw->len, ref.raw->cap };
}

static __always_inline int ka_array_become(struct ka_ref ref, struct ka_array array)
{
	/* Written so that the compiler knows an error is negative. */
	if (ka_unlikely(!array.data))
		return -1 - (u8)(array.len - 1);
	ref.raw->data = array.data;
	ref.raw->cap = array.cap;
	return 0;
}

/* Why an array of this type can never be @len long, or 0. */
static __always_inline int ka_array_refusal(const struct ka_layout *layout, size_t len)
{
	if (layout->supply == KA_SUPPLY_NONE)
		return len > layout->room ? -ENOSPC : 0;
	return len > KA_MAX_LEN || (u64)len * layout->size > KA_MAX_SIZE ? -EOVERFLOW : 0;
}

/* Make room for @extra more, by the growth rule. */
static __always_inline int __must_check ka_array_expand(struct ka_ref ref, size_t extra, gfp_t gfp)
{
	const size_t len = ref.raw->len, cap = ka_array_capacity(ref);

	if (ka_likely(__builtin_constant_p(extra) && extra == 1 ? len != cap : extra <= cap - len))
		return 0;
	if (ref.layout->supply == KA_SUPPLY_NONE)
		return -ENOSPC;
	return ka_array_become(ref, __ka_array_grow(ka_array_value(ref), ref.layout, ref.home,
						    extra, gfp));
}

static __always_inline int __must_check ka_array_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	if (total <= ka_array_capacity(ref))
		return 0;
	if (ref.layout->supply == KA_SUPPLY_NONE)
		return -ENOSPC;
	return ka_array_become(ref, __ka_array_fit(ka_array_value(ref), ref.layout, ref.home,
						   total, gfp));
}

/* Lengthen by @n, for which there is room. Returns the first of them, unwritten. */
static __always_inline void *ka_array_claim(struct ka_ref ref, size_t n)
{
	const u32 len = ref.raw->len;
	void *slot = ka_array_slot(ref, len);

	ka_array_set_len(ref, len + n);
	return slot;
}

static __always_inline void *__must_check ka_array_emplace(struct ka_ref ref, gfp_t gfp)
{
	if (ka_array_expand(ref, 1, gfp))
		return NULL;
	return __builtin_memset(ka_array_claim(ref, 1), 0, ref.layout->size);
}

static __always_inline bool ka_array_pop(struct ka_ref ref, void *out)
{
	if (!ref.raw->len)
		return false;
	__builtin_memcpy(out, ka_array_slot(ref, ref.raw->len - 1), ref.layout->size);
	ka_array_set_len(ref, ref.raw->len - 1);
	return true;
}

static __always_inline void ka_array_destroy(struct ka_ref ref, struct ka_hooks hooks,
					     size_t from, size_t to)
{
	for (; hooks.destroy && from < to; from++)
		hooks.destroy(ka_array_slot(ref, from));
}

static __always_inline void ka_array_truncate(struct ka_ref ref, struct ka_hooks hooks, size_t len)
{
	if (len >= ref.raw->len)
		return;
	ka_array_destroy(ref, hooks, len, ref.raw->len);
	ka_array_set_len(ref, len);
}

static __always_inline int __must_check
ka_array_resize(struct ka_ref ref, struct ka_hooks hooks, size_t len, gfp_t gfp)
{
	const size_t extra = len - ref.raw->len;
	int err;

	if (len <= ref.raw->len) {
		ka_array_truncate(ref, hooks, len);
		return 0;
	}
	err = ka_array_expand(ref, extra, gfp);
	if (!err)
		memset(ka_array_claim(ref, extra), 0, extra * ref.layout->size);
	return err;
}

/* Give up the storage, and with it any elements. An arena's goes at its rewind. */
static __always_inline void ka_array_free(struct ka_ref ref)
{
	if (ref.layout->supply == KA_SUPPLY_HEAP && ref.raw->cap) {
		ka_array_set_len(ref, ref.raw->cap);
		ka_free(ref.home, ref.raw->data);
	}
	*ref.raw = (struct ka_array){};
}

static __always_inline int ka_array_remove(struct ka_ref ref, struct ka_hooks hooks,
					   size_t at, size_t n, const char *call)
{
	const size_t len = ref.raw->len;

	if (!ka_check_range(call, at, n, len))
		return -ERANGE;
	if (!n)
		return 0;
	ka_array_destroy(ref, hooks, at, at + n);
	memmove(ka_array_slot(ref, at), ka_array_slot(ref, at + n),
		(len - at - n) * ref.layout->size);
	ka_array_set_len(ref, len - n);
	return 0;
}

static __always_inline int ka_array_swap_remove(struct ka_ref ref, struct ka_hooks hooks,
						size_t at, const char *call)
{
	void *slot = ka_array_at(ref, at, call);

	if (!slot)
		return -ERANGE;
	ka_destroy(hooks, slot);
	if (at == ref.raw->len - 1)
		ka_array_set_len(ref, at);
	else
		ka_array_pop(ref, slot);
	return 0;
}

static __always_inline size_t ka_array_remove_if(struct ka_ref ref, struct ka_hooks hooks,
						 ka_test_fn *test, void *ctx)
{
	const size_t len = ref.raw->len;
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		void *elem = ka_array_slot(ref, i);

		if (test(elem, ctx))
			ka_destroy(hooks, elem);
		else if (kept++ != i)
			__builtin_memcpy(ka_array_slot(ref, kept - 1), elem, ref.layout->size);
	}
	ka_array_set_len(ref, kept);
	return len - kept;
}

static __always_inline int ka_array_find_if(struct ka_ref ref, ka_test_fn *test, void *ctx)
{
	for (size_t i = 0; i < ref.raw->len; i++)
		if (test(ka_array_slot(ref, i), ctx))
			return i;
	return -ENOENT;
}

static __always_inline int ka_array_find(struct ka_ref ref, struct ka_hooks hooks, const void *elem)
{
	for (size_t i = 0; i < ref.raw->len; i++)
		if (ka_equal(hooks, ka_array_slot(ref, i), elem))
			return i;
	return -ENOENT;
}

static __always_inline int ka_array_find_last(struct ka_ref ref, struct ka_hooks hooks,
					      const void *elem)
{
	for (size_t i = ref.raw->len; i--;)
		if (ka_equal(hooks, ka_array_slot(ref, i), elem))
			return i;
	return -ENOENT;
}

static __always_inline bool ka_array_equal(struct ka_ref a, struct ka_ref b, struct ka_hooks hooks)
{
	if (a.raw->len != b.raw->len)
		return false;
	for (size_t i = 0; i < a.raw->len; i++)
		if (!ka_equal(hooks, ka_array_slot(a, i), ka_array_slot(b, i)))
			return false;
	return true;
}

/* For an array that has room. */
static __always_inline int __must_check
ka_array_push_copy(struct ka_ref ref, struct ka_hooks hooks, const void *elem, gfp_t gfp)
{
	const int err = ka_copy(hooks, ka_array_claim(ref, 1), elem, gfp);

	if (err)
		ka_array_set_len(ref, ref.raw->len - 1);
	return err;
}

static __always_inline int __must_check
ka_array_clone(struct ka_ref to, struct ka_ref from, struct ka_hooks hooks, gfp_t gfp)
{
	const size_t len = from.raw->len;
	int err = ka_array_reserve(to, len, gfp);

	if (err || !len)
		return err;
	if (!hooks.copy) {
		memcpy(ka_array_claim(to, len), ka_array_data(from), len * to.layout->size);
		return 0;
	}
	for (size_t i = 0; !err && i < len; i++)
		err = ka_array_push_copy(to, hooks, ka_array_slot(from, i), gfp);
	if (err)
		ka_array_truncate(to, hooks, 0);
	return err;
}

/* A loop's place. If the array has shrunk since the last step, the rest has moved down. */
struct ka_cursor {
	u32 next, len;
};

static __always_inline void *ka_array_step(struct ka_ref ref, struct ka_cursor *cursor)
{
	const u32 len = ref.raw->len, gone = cursor->len > len ? cursor->len - len : 0;

	cursor->next -= gone < cursor->next ? gone : cursor->next;
	cursor->len = len;
	return ka_array_get(ref, cursor->next++);
}

/*
 * The outer half of a loop: it runs once, and declares it_loop, which holds the
 * container and the state. So the container is evaluated once, and break works.
 */
#define __ka_loop(name, container, it, state_type)			\
	for (struct { const struct name *c; state_type at; bool done; }	\
	     it##_loop = { .c = (container) }; !it##_loop.done; it##_loop.done = true)

#endif
