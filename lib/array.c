// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The array's calls that add many elements, or that pass its buffer on.
 *
 * An insert that fails must leave the array as it was. A copy hook can fail part of the way
 * through, so struct ka_appender builds the copies past the array's length, and keeps the old
 * buffer until all have succeeded. Elements that come from the array itself are appended first,
 * and then rotated into place.
 */
#include "internal.h"

static bool holds(struct ka_ref ref, const void *ptr)
{
	return ka_is_within(ptr, ka_array_data(ref), ka_array_used(ref));
}

/*
 * Reserve space for @most copies. They are built past the array's length, so that range is
 * unpoisoned. The old buffer is kept if a copy hook may fail, or if @from is inside it.
 */
int ka_append_begin(struct ka_appender *ap, struct ka_ref to, struct ka_ref from, size_t most,
		    gfp_t gfp)
{
	const struct ka_store store = ka_array_store(to);
	const size_t len = store.raw->len;
	int err;

	if (!ka_check_busy(to, KA_IDLE) || !ka_check_busy(from, KA_FROZEN))
		return -EBUSY;
	ap->growth.moved = false;
	if (ka_copies(to.type) || holds(to, from.c))
		err = ka_growth_begin(&ap->growth, store, most, gfp);
	else
		err = ka_store_expand(store, most, gfp);
	if (err)
		return err;
	ka_store_set_len(store, len + most);
	store.raw->len = len;
	ap->first = len;
	ap->added = 0;
	ap->most = most;
	ka_copier_begin(&ap->copier, to, from);
	return 0;
}

/* Append one copy. More than were reserved means that a hook has added to the source. */
int ka_append(struct ka_appender *ap, const void *elem, gfp_t gfp)
{
	const struct ka_ref to = ap->copier.to;
	int err;

	if (!ka_loop_check(ap->copier.from, ap->added < ap->most))
		return -EBUSY;
	err = ka_copy(&ap->copier, ka_array_slot(to, ap->first + ap->added), elem, gfp);
	ap->added += !err;
	return err;
}

/* Keep the copies, or after @err destroy them. Returns @err. */
int ka_append_end(struct ka_appender *ap, int err)
{
	const struct ka_ref to = ap->copier.to;
	const struct ka_store store = ka_array_store(to);

	if (err)
		ka_copier_undo(&ap->copier);
	while (err && ap->added)
		ka_destroy(to.type, ka_array_slot(to, ap->first + --ap->added));
	ka_copier_end(&ap->copier);
	store.raw->len += ap->added;
	ka_store_poison(store, ap->first + ap->most);
	ka_growth_end(&ap->growth, store, !err);
	return err;
}

/* Append a copy of what is at @offset in each element of @from. */
int __ka_array_export(struct ka_ref to, struct ka_ref from, size_t offset, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	struct ka_cursor at = {};
	struct ka_appender ap;
	int err;

	err = ka_append_begin(&ap, to, from, ka_entries_len(from), gfp);
	if (err)
		return err;
	while (!err && ka_entries_advance(from, &at))
		err = ka_append(&ap, at.elem + offset, gfp);
	return ka_append_end(&ap, err);
}
EXPORT_SYMBOL_KARENA(__ka_array_export);

/* @to is empty. With no copy hook, the elements are copied in one piece. */
int __ka_array_clone(struct ka_ref to, struct ka_ref from, gfp_t gfp)
{
	const size_t len = ka_array_len(from);
	const int err = ka_store_reserve(ka_array_store(to), len, gfp);

	if (err || !len)
		return err;
	if (ka_copies(to.type))
		return __ka_array_export(to, from, 0, gfp);
	memcpy(ka_store_push(ka_array_store(to), len), ka_array_data(from), ka_array_used(from));
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_array_clone);

/*
 * Append @n of the array's own elements, from byte @offset. The originals stay, so any that own
 * memory need a copy hook.
 */
static int append_own(struct ka_ref ref, size_t offset, size_t n, gfp_t gfp)
{
	struct ka_appender ap;
	int err;

	if (ka_destroys(ref.type) && !ka_copies(ref.type)) {
		ka_warn_misuse(KA_MISUSE_STORAGE, "%s: adding its own elements needs a .copy hook",
			       ref.type->name);
		return -EINVAL;
	}
	err = ka_append_begin(&ap, ref, ref, n, gfp);
	if (err)
		return err;
	for (size_t i = 0; !err && i < n; i++)
		err = ka_append(&ap, ka_array_slot(ref, i) + offset, gfp);
	return ka_append_end(&ap, err);
}

/* @elems points into the array. Growth may move it, so only its offset is used. */
static int insert_own(struct ka_ref ref, size_t at, const void *elems, size_t n, gfp_t gfp)
{
	const size_t len = ka_array_len(ref), size = ref.type->elem_size;
	const size_t offset = elems - ka_array_data(ref);
	int err = ka_store_check_len(&ref.type->elems, ka_next_capacity(ka_array_store(ref), n));

	if (!err && !ka_check_range(ref.type->name, (offset + size - 1) / size, n, len))
		err = -ERANGE;
	if (err)
		return err;
	if (ka_copies(ref.type) || ka_destroys(ref.type)) {
		err = append_own(ref, offset, n, gfp);
	} else {
		err = ka_store_expand(ka_array_store(ref), n, gfp);
		if (!err)
			memcpy(ka_store_push(ka_array_store(ref), n), ka_array_data(ref) + offset,
			       n * size);
	}
	if (!err)
		__ka_rotate(ka_array_slot(ref, at), ka_array_slot(ref, len),
			    ka_array_slot(ref, len + n));
	return err;
}

/* @elems is outside the array, which takes ownership of them. No hook runs. */
static int insert_others(struct ka_store store, size_t at, const void *elems, size_t n, gfp_t gfp)
{
	const size_t len = store.raw->len, size = store.layout->size;
	const int err = ka_store_expand(store, n, gfp);

	if (err)
		return err;
	ka_store_push(store, n);
	if (at != len)
		memmove(ka_store_slot(store, at + n), ka_store_slot(store, at), (len - at) * size);
	memcpy(ka_store_slot(store, at), elems, n * size);
	return 0;
}

/* An append moves no element, so it does not count as a change for a loop. */
int __ka_array_insert(struct ka_ref ref, size_t at, const void *elems, size_t n, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const bool shifts = at != ka_array_len(ref);
	int err;

	if (!n)
		return 0;
	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	if (holds(ref, elems))
		err = insert_own(ref, at, elems, n, gfp);
	else
		err = insert_others(ka_array_store(ref), at, elems, n, gfp);
	if (!err && shifts)
		ka_note_change(ref);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_array_insert);

/* The donor must be empty, and its buffer must be freed in the same way and at the same time. */
static bool may_adopt(struct ka_ref ref, struct ka_ref donor)
{
	const struct ka_arena_owner *x = ka_allocator(ref), *y = ka_allocator(donor);

	if (ka_array_len(donor))
		return false;
	if (ref.type->elems.backing != KA_BACKING_ARENA)
		return x == y;
	return x->arena == y->arena && x->created == y->created;
}

/* Move the elements to the buffer of @donor, which is empty, and give it the old buffer. */
static void swap_buffers(struct ka_store store, struct ka_store donor)
{
	const size_t len = store.raw->len;

	if (len)
		memcpy(ka_store_push(donor, len), ka_store_data(store), len * store.layout->size);
	ka_store_set_len(store, 0);
	swap(*store.raw, *donor.raw);
}

size_t __ka_array_adopt(struct ka_ref ref, struct ka_ref donor, size_t extra)
{
	const struct ka_store own = ka_array_store(ref), other = ka_array_store(donor);
	const size_t len = own.raw->len;

	if (extra <= ka_store_capacity(own) - len)
		return 0;
	if (!ka_check_busy(ref, KA_IDLE) || !ka_check_busy(donor, KA_IDLE))
		return SIZE_MAX;
	if (!may_adopt(ref, donor)) {
		ka_warn_misuse(KA_MISUSE_STORAGE,
			       "adopt: the donor must be empty, of the same heap");
		return SIZE_MAX;
	}
	if (other.raw->cap < len || extra > other.raw->cap - len)
		return ka_next_capacity(own, extra);
	swap_buffers(own, other);
	return 0;
}
EXPORT_SYMBOL_KARENA(__ka_array_adopt);

/* Inline elements are first copied to a buffer that the caller can keep. */
void *__ka_array_detach(struct ka_ref ref, size_t *len, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_store store = ka_array_store(ref);
	void *data = ZERO_SIZE_PTR;
	size_t n = store.raw->len;

	if (store.layout->backing == KA_BACKING_NONE || !ka_check_busy(ref, KA_IDLE))
		return NULL;
	if (!store.raw->cap && n && ka_store_realloc(store, n, gfp))
		return NULL;
	if (store.raw->cap) {
		ka_store_set_len(store, store.raw->cap);
		data = store.raw->data;
	}
	*store.raw = (struct ka_buffer){};
	ka_note_change(ref);
	*len = n;
	return data;
}
EXPORT_SYMBOL_KARENA(__ka_array_detach);
