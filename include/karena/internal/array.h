/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The untyped array: one store of elements. The sorted map and the bit array are arrays too,
 * and a sparse array starts with one.
 *
 * A removal moves its elements to the end and shortens the array before it destroys them, so
 * that a destroy hook sees a consistent array without them.
 *
 * A @call parameter is the name of the typed function, for the report of a bad index.
 */
#ifndef _KARENA_INTERNAL_ARRAY_H
#define _KARENA_INTERNAL_ARRAY_H

#include <karena/internal/store.h>

struct ka_array {
	struct ka_state state;
	struct ka_buffer elems;
};

int __must_check __ka_array_insert(struct ka_ref ref, size_t at, const void *elems, size_t n,
				   gfp_t gfp);
int __must_check __ka_array_export(struct ka_ref to, struct ka_ref from, size_t offset, gfp_t gfp);
int __must_check __ka_array_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp);
size_t __must_check __ka_array_adopt(struct ka_ref ref, struct ka_ref donor, size_t extra);
void *__must_check __ka_array_detach(struct ka_ref ref, size_t *len, gfp_t gfp);
__printf(3, 4) int __must_check __ka_array_printf(struct ka_ref ref, gfp_t gfp,
						  const char *fmt, ...);

static __always_inline struct ka_store ka_array_store(struct ka_ref ref)
{
	return ka_store(ref, &((struct ka_array *)ref.c)->elems, &ref.type->elems);
}

static __always_inline size_t ka_array_len(struct ka_ref ref)
{
	return ((struct ka_array *)ref.c)->elems.len;
}

static __always_inline size_t ka_array_capacity(struct ka_ref ref)
{
	return ka_store_capacity(ka_array_store(ref));
}

static __always_inline size_t ka_array_used(struct ka_ref ref)
{
	return ka_array_len(ref) * ref.type->elem_size;
}

static __always_inline size_t ka_array_allocated(struct ka_ref ref)
{
	return ka_store_allocated(ka_array_store(ref));
}

static __always_inline void *ka_array_data(struct ka_ref ref)
{
	return ka_store_data(ka_array_store(ref));
}

static __always_inline void *ka_array_slot(struct ka_ref ref, size_t index)
{
	return ka_store_slot(ka_array_store(ref), index);
}

static __always_inline const void *ka_array_get_or(struct ka_ref ref, size_t index,
						   const void *fallback)
{
	return index < ka_array_len(ref) ? ka_array_slot(ref, index) : fallback;
}

static __always_inline void *ka_array_at(struct ka_ref ref, size_t index, const char *call)
{
	return ka_check_range(call, index, 1, ka_array_len(ref)) ? ka_array_slot(ref, index) : NULL;
}

/* A loop calls a start function once, and a step function before each pass. */
static __always_inline struct ka_cursor ka_array_start(struct ka_ref ref)
{
	struct ka_cursor at = ka_loop_start(ref);

	at.len = ka_array_len(ref);
	return at;
}

static __always_inline struct ka_cursor ka_array_start_reverse(struct ka_ref ref)
{
	struct ka_cursor at = ka_loop_start(ref);

	at.index = ka_array_len(ref);
	return at;
}

/* Point the cursor to element @index. Returns false if there is none. */
static __always_inline bool ka_array_visit(struct ka_ref ref, struct ka_cursor *at, size_t index)
{
	if (index >= ka_array_len(ref))
		return false;
	at->elem = ka_array_slot(ref, index);
	return true;
}

/* A push does not count as a change, so the length is compared too. */
static __always_inline bool ka_array_step(struct ka_ref ref, struct ka_cursor *at)
{
	return ka_loop_check(ref, ka_is_unchanged(ref, at) && ka_array_len(ref) == at->len) &&
	       ka_array_visit(ref, at, at->index++);
}

/* Was the one change since the last step a removal at @index? */
static __always_inline bool ka_array_removed(struct ka_ref ref, struct ka_cursor *at, size_t index)
{
	at->changes += KA_ONE_CHANGE;
	return ka_loop_check(ref, ka_is_unchanged(ref, at) && ka_state(ref)->removed_at == index);
}

static __always_inline bool ka_array_step_safe(struct ka_ref ref, struct ka_cursor *at)
{
	return (ka_is_unchanged(ref, at) || ka_array_removed(ref, at, --at->index)) &&
	       ka_array_visit(ref, at, at->index++);
}

static __always_inline bool ka_array_step_reverse(struct ka_ref ref, struct ka_cursor *at)
{
	return (ka_is_unchanged(ref, at) || ka_array_removed(ref, at, at->index)) &&
	       ka_array_visit(ref, at, --at->index);
}

static __always_inline int __must_check
__ka_array_reserve(struct ka_ref ref, size_t total, gfp_t gfp)
{
	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_store_reserve(ka_array_store(ref), total, gfp);
}

static __always_inline int __must_check __ka_array_shrink(struct ka_ref ref, gfp_t gfp)
{
	return ka_check_busy(ref, KA_IDLE) ? __ka_store_shrink(ka_array_store(ref), gfp) : -EBUSY;
}

static __always_inline int __must_check ka_array_push(struct ka_ref ref, const void *elem,
						      gfp_t gfp)
{
	const struct ka_store store = ka_array_store(ref);
	const int err = ka_check_hooks(ref, KA_IDLE) ? ka_store_expand(store, 1, gfp) : -EBUSY;

	if (!err)
		ref.type->key.assign(ka_store_push(store, 1), elem);
	return err;
}

static __always_inline void *__must_check ka_array_emplace(struct ka_ref ref, gfp_t gfp)
{
	const struct ka_store store = ka_array_store(ref);

	if (!ka_check_hooks(ref, KA_IDLE) || ka_store_expand(store, 1, gfp))
		return NULL;
	return __builtin_memset(ka_store_push(store, 1), 0, ref.type->elem_size);
}

static __always_inline int __must_check
ka_array_insert(struct ka_ref ref, size_t at, const void *elems, size_t n, gfp_t gfp,
		const char *call)
{
	if (!ka_check_range(call, at, 0, ka_array_len(ref)))
		return -ERANGE;
	return __ka_array_insert(ref, at, elems, n, gfp);
}

static __always_inline bool ka_array_pop(struct ka_ref ref, void *out)
{
	const size_t len = ka_array_len(ref);

	if (!len || !ka_check_hooks(ref, KA_DESTROYING))
		return false;
	__builtin_memcpy(out, ka_array_slot(ref, len - 1), ref.type->elem_size);
	ka_store_set_len(ka_array_store(ref), len - 1);
	ka_note_removal(ref, len - 1);
	return true;
}

/* Shorten to @len, and then destroy the elements that were past that. */
static __always_inline void ka_array_destroy_tail(struct ka_ref ref, size_t len)
{
	const struct ka_store store = ka_array_store(ref);
	const size_t was = store.raw->len;

	store.raw->len = len;
	if (ka_destroys(ref.type)) {
		const enum ka_busy outer = ka_enter(ref, KA_DESTROYING);

		for (size_t i = len; i < was; i++)
			ka_destroy(ref.type, ka_store_slot(store, i));
		ka_leave(ref, outer);
	}
	ka_store_poison(store, was);
}

static __always_inline int ka_array_truncate(struct ka_ref ref, size_t len)
{
	if (len >= ka_array_len(ref))
		return 0;
	if (!ka_check_busy(ref, KA_DESTROYING))
		return -EBUSY;
	ka_note_removal(ref, len);
	ka_array_destroy_tail(ref, len);
	return 0;
}

static __always_inline int __must_check ka_array_resize(struct ka_ref ref, size_t len, gfp_t gfp)
{
	if (len <= ka_array_len(ref))
		return ka_array_truncate(ref, len);
	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	return ka_store_extend(ka_array_store(ref), len - ka_array_len(ref), gfp);
}

static __always_inline void ka_array_clear(struct ka_ref ref)
{
	ka_array_truncate(ref, 0);
}

static __always_inline void ka_array_forget(struct ka_ref ref)
{
	if (!ka_array_len(ref) || !ka_check_busy(ref, KA_DESTROYING))
		return;
	ka_note_removal(ref, 0);
	ka_store_set_len(ka_array_store(ref), 0);
}

/* A sorted map can be busy with no destroy or copy hook, so it is always checked. */
static __always_inline void ka_array_release(struct ka_ref ref)
{
	if (ref.type->kind == KA_SORTED ? !ka_check_busy(ref, KA_IDLE) :
					  !ka_check_hooks(ref, KA_IDLE))
		return;
	ka_note_change(ref);
	if (ka_destroys(ref.type))
		ka_array_destroy_tail(ref, 0);
	ka_store_free(ka_array_store(ref));
}

/* Move the elements that follow the @n at @at down over them. */
static __always_inline void ka_array_close_gap(struct ka_ref ref, size_t at, size_t n)
{
	memmove(ka_array_slot(ref, at), ka_array_slot(ref, at + n),
		(ka_array_len(ref) - at - n) * ref.type->elem_size);
}

static __always_inline int ka_array_remove(struct ka_ref ref, size_t at, size_t n, const char *call)
{
	const size_t len = ka_array_len(ref);

	if (!ka_check_range(call, at, n, len))
		return -ERANGE;
	if (!ka_check_busy(ref, KA_DESTROYING))
		return -EBUSY;
	if (!n)
		return 0;
	if (ka_destroys(ref.type))
		__ka_rotate(ka_array_slot(ref, at), ka_array_slot(ref, at + n),
			    ka_array_slot(ref, len));
	else
		ka_array_close_gap(ref, at, n);
	ka_note_removal(ref, at);
	ka_array_destroy_tail(ref, len - n);
	return 0;
}

/* Move element @from over element @to. If that is still to be destroyed, swap them. */
static __always_inline void ka_array_replace(struct ka_ref ref, size_t to, size_t from)
{
	if (to == from)
		return;
	if (ka_destroys(ref.type))
		ka_swap(ka_array_slot(ref, to), ka_array_slot(ref, from), ref.type->elem_size);
	else
		__builtin_memcpy(ka_array_slot(ref, to), ka_array_slot(ref, from),
				 ref.type->elem_size);
}

static __always_inline int ka_array_swap_remove(struct ka_ref ref, size_t at, const char *call)
{
	const size_t len = ka_array_len(ref);

	if (!ka_check_range(call, at, 1, len))
		return -ERANGE;
	if (!ka_check_hooks(ref, KA_DESTROYING))
		return -EBUSY;
	ka_array_replace(ref, at, len - 1);
	ka_note_removal(ref, at);
	ka_array_destroy_tail(ref, len - 1);
	return 0;
}

/*
 * Finish ka_array_remove_if(): remove the elements from @kept up to @tested, and return how
 * many. @last is the original index of the last of them. The test may have shortened the array,
 * and so ended the scan early.
 */
static __always_inline size_t ka_array_drop_rejected(struct ka_ref ref, size_t kept, size_t tested,
						     size_t last)
{
	const size_t len = ka_array_len(ref), end = tested < len ? tested : len;

	if (kept >= end)
		return 0;
	ka_array_close_gap(ref, kept, end - kept);
	ka_note_removal(ref, end - kept == 1 ? last : -1U);
	ka_array_destroy_tail(ref, len - (end - kept));
	return end - kept;
}

/*
 * One pass, which moves the kept elements to the front. A sorted map is out of order meanwhile,
 * and its state says how many are kept, for ka_sorted_lookup_in_test().
 */
static __always_inline size_t ka_array_remove_if(struct ka_ref ref, ka_test_fn *test, void *ctx)
{
	const struct ka_state before = *ka_state(ref);
	size_t kept = 0, tested = 0, rejected = 0;
	struct ka_cursor at;

	if (!ka_check_busy(ref, KA_DESTROYING))
		return 0;
	ka_enter(ref, ref.type->kind == KA_SORTED ? KA_REORDERING : KA_FROZEN);
	for (at = ka_array_start(ref); ka_array_step(ref, &at); tested++) {
		if (ref.type->kind == KA_SORTED)
			ka_state(ref)->kept = kept;
		if (test(at.elem, ctx))
			rejected = tested;
		else if (tested < ka_array_len(ref))
			ka_array_replace(ref, kept++, tested);
	}
	ka_leave(ref, before.changes & KA_BUSY_MASK);
	if (ref.type->kind == KA_SORTED)
		ka_state(ref)->removed_at = before.removed_at;
	return ka_array_drop_rejected(ref, kept, tested, rejected);
}

static __always_inline int ka_array_find_if(struct ka_ref ref, ka_test_fn *test, void *ctx)
{
	for (struct ka_cursor at = ka_array_start(ref); ka_array_step(ref, &at);)
		if (test(at.elem, ctx))
			return at.index - 1;
	return -ENOENT;
}

static __always_inline int ka_array_find(struct ka_ref ref, const void *elem)
{
	for (struct ka_cursor at = ka_array_start(ref); ka_array_step(ref, &at);)
		if (ref.type->equal(at.elem, elem))
			return at.index - 1;
	return -ENOENT;
}

static __always_inline int ka_array_find_last(struct ka_ref ref, const void *elem)
{
	for (struct ka_cursor at = ka_array_start_reverse(ref); ka_array_step_reverse(ref, &at);)
		if (ref.type->equal(at.elem, elem))
			return at.index;
	return -ENOENT;
}

static __always_inline int __must_check ka_array_push_unique(struct ka_ref ref, const void *elem,
							     gfp_t gfp)
{
	return ka_array_find(ref, elem) >= 0 ? -EEXIST : ka_array_push(ref, elem, gfp);
}

/* The lengths are read at each step, in case the hook changes an array. */
static __always_inline bool ka_array_equal(struct ka_ref a, struct ka_ref b)
{
	for (size_t i = 0; ka_array_len(a) == ka_array_len(b); i++) {
		if (i >= ka_array_len(a))
			return true;
		if (!a.type->equal(ka_array_slot(a, i), ka_array_slot(b, i)))
			break;
	}
	return false;
}

#endif
