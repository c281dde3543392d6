/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The parts that the KA_DEFINE_*() macros are made of. container.h says what a definition
 * emits. A definition uses them in this order:
 *
 *	__KA_CHECK		reject a bad name or storage
 *	__KA_STRUCT		the container's struct
 *	__KA_ELEMENT		check the options, and wrap the hooks as untyped functions;
 *				for a container with keys, __KA_KEYED
 *	__KA_TYPE		the struct ka_type
 *	__KA_COMMON_CALLS	the typed functions, followed by those of its own kind
 *
 * Each function is one expression, which converts types and calls an untyped function. A @kind
 * parameter is the prefix of those, such as ka_array. A definition ends in "struct name", to
 * take the user's semicolon.
 *
 * Every public function needs a "Functions of" comment in a public header. See tools/api-doc.
 */
#ifndef _KARENA_INTERNAL_DEFINE_H
#define _KARENA_INTERNAL_DEFINE_H

#include <karena/internal/container.h>
#include <karena/internal/options.h>

#define __KA_FUNCTION(how, type, fn, params, local, call)		\
	static how __attribute__((__unused__)) type fn params { local; return call; }

/* Define a function: always inlined; inlined if the compiler chooses; or with a temporary. */
#define __KA_HOT(type, fn, params, call)   __KA_FUNCTION(__always_inline, type, fn, params, , call)
#define __KA_COLD(type, fn, params, call)  __KA_FUNCTION(inline, type, fn, params, , call)
#define __KA_WITH(local, type, fn, params, call)			\
	__KA_FUNCTION(inline, type, fn, params, local __ka_uninitialized, call)

/* For a function that ends in a call that allocates. Tracking needs that call's return address. */
#define __KA_ALLOCATES(type, fn, params, call)				\
	__KA_HOT(type __must_check, fn, params, __ka_no_tail(call))

/*
 * A storage, such as KA_HEAP(heap), expands to a tuple of four:
 *
 *	1. one of the __ka_in_*() macros below, which selects code for that kind of storage;
 *	2. __ka_keep if it has inline storage, or else __ka_drop;
 *	3. the inline capacity;
 *	4. the expression for the heap, or NULL.
 */
#define __ka_in_heap(heap, own_heap, arena, fixed)	heap
#define __ka_in_own_heap(heap, own_heap, arena, fixed)	own_heap
#define __ka_in_arena(heap, own_heap, arena, fixed)	arena
#define __ka_in_fixed(heap, own_heap, arena, fixed)	fixed

/* __KA_CHECK() reports a bad storage. KA_OWN_HEAP then stands in, to prevent further errors. */
#define __ka_field(nth, storage)					\
	__ka_apply(nth, __ka_if_storage(storage, storage, KA_OWN_HEAP))
#define __ka_by_storage(storage, ...)	__ka_field(__ka_1st, storage)(__VA_ARGS__)
#define __ka_if_inline(storage, code)	__ka_field(__ka_2nd, storage)(code)
#define __ka_count(storage)		(__ka_field(__ka_3rd, storage) + 0)

/* The first line of a definition. @... takes the rest of a list that was passed as @storage. */
#define __KA_CHECK(name, storage, ...)								\
__ka_reject_struct(name)									\
static_assert(__ka_if_storage(storage, 1, 0), #name ": write its storage as KA_HEAP(heap), "	\
	      "KA_OWN_HEAP, KA_ARENA, KA_INLINE(n), KA_FIXED(n) or KA_INLINE_THEN(n, storage), " \
	      "or else a type is missing");							\
__ka_require(__ka_is_value(__ka_field(__ka_4th, storage)), #name ": KA_HEAP() needs a heap");	\
__ka_require(__ka_is_value(__ka_field(__ka_3rd, storage)),					\
	     #name ": inline and fixed storage need a count, as in KA_INLINE(8)");

/* A type that differs between two storages, unless only in heaps whose names have one length. */
#define __ka_storage_type(storage)								\
	__typeof__(char (*)[__ka_by_storage(storage, 1, 2, 3, 4)][__ka_count(storage) + 1UL]	\
		   [__ka_spelt_size(__ka_field(__ka_4th, storage))])

/* A member of the container: inline storage for @n of @type, if @storage has any. */
#define __KA_INLINE(storage, type, member, n)	__ka_if_inline(storage, __typeof__(type) member[n];)

/* The container: its untyped struct, its own heap or its arena if it has one, and @members. */
#define __KA_STRUCT(name, storage, raw_type, members)						\
struct name {											\
	raw_type raw;										\
	__ka_by_storage(storage, , struct ka_heap *heap;, struct ka_arena_owner owner;,)	\
	members											\
}

#define __KA_INIT(name, param, assignment)							\
__KA_COLD(void, name##_init, (struct name *c, param),						\
	  (memset(&c->raw, 0, sizeof(c->raw)), (void)(assignment)))

/* A parameter of an array type is a pointer. These give its type, and its value's address. */
#define __ka_param(type)						\
	__typeof__(*__builtin_choose_expr(__ka_is_array(type), (const type *)NULL, (type *)NULL))
#define __ka_address(type, x)	((void *)__builtin_choose_expr(__ka_is_array(type), x, &(x)))

/* The address of a copy of parameter @x. A C array may be in the container, and about to move. */
#define __ka_private(type, x)						\
	__builtin_choose_expr(__ka_is_array(type),			\
			      __builtin_memcpy(&(struct { type copy; }){}, __ka_address(type, x), \
					       sizeof(type)), (void *)&(x))

/* A typed copy lets a value go from registers straight to its place. An array needs a wrapper. */
#define __ka_assign(type, to, from) ({								\
	typedef __typeof__(*__builtin_choose_expr(__ka_is_array(type),				\
						  (struct { type all; } *)NULL,			\
						  (type *)NULL)) whole;				\
												\
	(void)(*(whole *)(to) = *(const whole *)(from));					\
})

#if __has_builtin(__builtin_clear_padding)
#define __ka_clear_padding(ptr)		__builtin_clear_padding(ptr)
#else
#define __ka_clear_padding(ptr)		((void)(ptr))
#endif

#define __ka_ref(name, c)		__##name##_ref(c)
#define __ka_has(name, options)		(__##name##_given & (options))
#define __ka_bit_if(name, option, bit)	(__##name##_options.option ? (bit) : 0)
#define __ka_hook(name, hook, args, fallback)				\
	(__##name##_options.hook ? __##name##_options.hook args : (fallback))

/* Untyped hooks for the key or the value of an element. */
#define __KA_PART_HOOKS(name, part, type, destroy, copy)					\
__ka_require(!__ka_same_type(type *, const type *), #name ": write its types without const");	\
typedef __ka_param(type) __##name##_##part##_param;						\
__KA_COLD(void, __##name##_assign_##part, (void *to, const void *from),				\
	  __ka_assign(type, to, from))								\
__KA_COLD(void, __##name##_destroy_##part, (void *p), __ka_hook(name, destroy, (p), (void)0))	\
__KA_COLD(int, __##name##_copy_##part, (void *to, const void *from, gfp_t gfp),			\
	  __ka_hook(name, copy, (to, from, gfp), ka_plain_copy(to, from, sizeof(type))))	\
__KA_COLD(void, __##name##_unpad_##part, (void *p), __ka_clear_padding((type *)p))

/* The initialiser of a struct ka_part. */
#define __KA_PART(name, part, type, at, has_destroy, has_copy, counted) {			\
	at, sizeof(type), __##name##_assign_##part,						\
	__ka_has(name, has_destroy) ? __##name##_destroy_##part : NULL,				\
	__ka_has(name, has_copy) ? __##name##_copy_##part : NULL,				\
	__ka_has(name, has_destroy) ? __##name##_unpad_##part : NULL, counted			\
}

/* The initialiser of a struct ka_layout, whose inline storage is @n of @type in @member. */
#define __KA_LAYOUT(name, storage, type, member, n, sanitized) {				\
	sizeof(type), __alignof__(type), n,							\
	__ka_if_inline(storage, offsetof(struct name, member)) + 0,				\
	__ka_by_storage(storage, KA_BACKING_HEAP, KA_BACKING_HEAP, KA_BACKING_ARENA,		\
			KA_BACKING_NONE), sanitized						\
}

/* The options; or none, to prevent further errors, if they start with a storage. */
#define __ka_options(...)						\
	__ka_if_storage(__ka_1st(__VA_ARGS__,), __ka_drop, __ka_keep)(__VA_ARGS__)

/* Check how the options @... are written, and set __name_given to their KA_HAS_ bits. */
#define __KA_GIVEN(name, ...)									\
static_assert(__ka_if_storage(__ka_1st(__VA_ARGS__,), 0, 1),					\
	      #name ": to give a storage, use the _IN form of the macro");			\
__ka_require(!__ka_or_each(__ka_is_value, __ka_options(__VA_ARGS__)),				\
	     #name ": write each option with its name, as in .equal = fn; a heap goes "	\
	     "before them, as KA_HEAP(heap) in the _IN form of the macro");			\
enum { __##name##_given = __ka_or_each(__ka_bit, __ka_options(__VA_ARGS__)) };

/* The options @..., in a struct with @members; and the hooks that every kind of element has. */
#define __KA_OPTIONS(name, key_t, members, ...)							\
static const struct {										\
	members;										\
	bool (*equal)(const key_t *a, const key_t *b);						\
	bool by_address;									\
} __##name##_options = { __ka_options(__VA_ARGS__) };						\
__ka_require(!__ka_has(name, KA_HAS_BY_ADDRESS) ||						\
	     (__ka_is_pointer(key_t) && !__ka_has(name, KA_HAS_EQUAL | KA_HAS_LESS)),		\
	     #name ": KA_ADDRESS_KEYS is for pointers with no .equal or .less hook");		\
__KA_COLD(bool, __##name##_equal, (const void *a, const void *b),				\
	  __ka_hook(name, equal, (a, b), ka_plain_equal(a, b, sizeof(key_t))))			\
typedef bool name##_test_fn(const name##_elem_t *elem, void *ctx);				\
struct __##name##_test { name##_test_fn *fn; void *ctx; };					\
__KA_COLD(bool, __##name##_test, (const void *elem, void *test),				\
	  ((struct __##name##_test *)test)->fn(elem, ((struct __##name##_test *)test)->ctx))

/* A typed predicate, as the two arguments that an untyped function takes. */
#define __ka_test(name, fn, ctx)	__##name##_test, &(struct __##name##_test){ fn, ctx }

/*
 * The options of a container whose elements have no key. __name_nonnull() is __name_given,
 * without the hooks whose value is NULL.
 */
#define __KA_ELEMENT(name, ...)									\
__KA_GIVEN(name, __VA_ARGS__)									\
__ka_require(!__ka_has(name, KA_HAS_HASH | KA_HAS_LESS | KA_HAS_DESTROY_KEY | KA_HAS_COPY_KEY |	\
			     KA_HAS_DESTROY_VALUE | KA_HAS_COPY_VALUE),				\
	     #name ": the hooks of an array are .destroy, .copy and .equal");			\
__KA_OPTIONS(name, name##_elem_t, void (*destroy)(name##_elem_t *elem);				\
	     int (*copy)(name##_elem_t *to, const name##_elem_t *from, gfp_t gfp), __VA_ARGS__)	\
__KA_HOT(int, __##name##_nonnull, (void),							\
	 __ka_bit_if(name, equal, KA_HAS_EQUAL) | __ka_bit_if(name, destroy, KA_HAS_DESTROY) |	\
	 __ka_bit_if(name, copy, KA_HAS_COPY) | __ka_bit_if(name, by_address, KA_HAS_BY_ADDRESS)) \
__KA_PART_HOOKS(name, elem, name##_elem_t, destroy, copy)

#define __KA_ELEMENT_FIELDS(name)								\
	.key = __KA_PART(name, elem, name##_elem_t, 0, KA_HAS_DESTROY, KA_HAS_COPY, NULL),	\
	.equal = __##name##_equal

#define __ka_elem(name, x)		__ka_address(name##_elem_t, x)
#define __ka_new_elem(name, x)		__ka_private(name##_elem_t, x)

/*
 * The struct ka_type, with the further fields @..., and __name_ref(), which checks a pointer's
 * type.
 */
#define __KA_TYPE(id, storage, its_kind, ...)							\
static_assert(sizeof(id##_elem_t) && sizeof(id##_elem_t) <= KA_MAX_LEN &&			\
	      (size_t)__ka_count(storage) <= KA_MAX_LEN, #id ": a container cannot hold this");	\
enum { __##id##_kind = 1 << its_kind };								\
__KA_COLD(void *, __##id##_allocator, (const void *__ka_c),				\
	  ((void)__ka_c, (void *)__ka_by_storage(storage,					\
		((struct ka_heap *){ __ka_field(__ka_4th, storage) }),				\
		(((const struct id *)__ka_c)->heap ?: ka_default_heap),				\
		&((const struct id *)__ka_c)->owner, NULL)))					\
static const struct ka_type __##id##_type = {							\
	.name = #id, .kind = its_kind, .size = sizeof(struct id),				\
	.raw_size = sizeof(((struct id *)NULL)->raw), .nr_inline = __ka_count(storage),		\
	.own_heap = __ka_by_storage(storage, false, true, false, false),			\
	.allocator = __##id##_allocator, .elem_size = sizeof(id##_elem_t), __VA_ARGS__		\
};												\
__KA_HOT(struct ka_ref, __##id##_ref, (const struct id *c),					\
	 ((struct ka_ref){ (void *)c, &__##id##_type }))

/* __ka_ref(), for a call that copies elements into @c. */
#define __ka_copy_ref(name, c)									\
	(__ka_require_if_used(name, __ka_can_copy, name##_needs_copy,				\
			      "copying into " #name " needs a copy hook for each destroy hook"), \
	 __ka_ref(name, c))

/*
 * The size of ka_move()'s temporary. A container with inline storage may be large, so it is
 * copied only if a destroy hook could free the source, and then only up to KA_MOVE_MAX.
 */
#define __ka_move_tmp_size(name, storage)							\
	(!__ka_count(storage) || (__ka_has(name, KA_HAS_ANY_DESTROY) &&				\
				 sizeof(struct name) <= KA_MOVE_MAX) ?				\
	 sizeof(struct name) : 1)

/* The calls that every container has. */
#define __KA_COMMON_CALLS(name, storage, kind)							\
__ka_by_storage(storage, , __KA_INIT(name, struct ka_heap *heap, c->heap = heap),		\
		__KA_INIT(name, struct ka_arena *arena, c->owner = ka_arena_owner(arena)),)	\
__KA_HOT(size_t, name##_len, (const struct name *c), kind##_len(__ka_ref(name, c)))		\
__KA_HOT(size_t, name##_capacity, (const struct name *c), kind##_capacity(__ka_ref(name, c)))	\
__KA_HOT(size_t, name##_used_size, (const struct name *c),					\
	 ka_used_size(&__##name##_type, name##_len(c)))						\
__KA_HOT(size_t, name##_allocated_size, (const struct name *c),					\
	 kind##_allocated(__ka_ref(name, c)))							\
__KA_ALLOCATES(int, name##_reserve, (struct name *c, size_t total, gfp_t gfp),			\
	       __##kind##_reserve(__ka_ref(name, c), total, gfp))				\
__KA_ALLOCATES(int, name##_shrink, (struct name *c, gfp_t gfp),					\
	       __##kind##_shrink(__ka_ref(name, c), gfp))					\
__KA_COLD(void, name##_forget, (struct name *c), kind##_forget(__ka_ref(name, c)))		\
__KA_COLD(void, name##_clear, (struct name *c), kind##_clear(__ka_ref(name, c)))		\
__KA_COLD(void, name##_release, (struct name *c), kind##_release(__ka_ref(name, c)))		\
__KA_COLD(void, __##name##_release, (void *c), name##_release(c))				\
__KA_COLD(void, name##_swap, (struct name *a, struct name *b),					\
	  __ka_swap(__ka_ref(name, a), __ka_ref(name, b)))					\
__KA_WITH(char tmp[__ka_move_tmp_size(name, storage)],						\
	  void, name##_move, (struct name *to, struct name *from),				\
	  ka_move(__ka_ref(name, to), __ka_ref(name, from), __##name##_release, tmp,		\
		  sizeof(tmp)))									\
__KA_ALLOCATES(int, name##_clone, (struct name *to, const struct name *from, gfp_t gfp),	\
	       __ka_clone(__ka_copy_ref(name, to), __ka_ref(name, from), name##_len(to),	\
			  name##_allocated_size(to) ? NULL : __##name##_release, __##kind##_clone, \
			  gfp))

/*
 * A loop over a container of one of @kinds, a mask of enum ka_kind. @declare declares its
 * variable, and @assign sets that from the cursor, it_loop.at. The outer for runs once, so that
 * @container is evaluated once and break works.
 */
#define __ka_loop(name, kinds, container, it, start, step, declare, assign)			\
	for (struct {										\
		static_assert(__##name##_kind & (kinds),					\
			      #name ": use the loop macro for its own kind of container");	\
		const struct name *c; struct ka_cursor at; bool done;				\
	     } it##_loop = { .c = (container) };						\
	     !it##_loop.done && (it##_loop.at = start(__ka_ref(name, it##_loop.c)), true);	\
	     it##_loop.done = true)								\
		for (declare __attribute__((__unused__));					\
		     step(__ka_ref(name, it##_loop.c), &it##_loop.at) && (assign, true);)

/* __ka_loop(), with the check of @name. */
#define __ka_checked_loop(name, ...)					\
	__ka_reject_struct(name) __ka_apply(__ka_loop, (__ka_without_struct(name), __VA_ARGS__))

#define __ka_elem_ptr(name)	__ka_expand(__ka_without_struct(name), _elem_t) *

/* A loop whose variable points to each element. */
#define __ka_for_each(name, kinds, container, it, start, step)					\
	__ka_checked_loop(name, kinds, container, it, start, step, __ka_elem_ptr(name) it,	\
			  it = (void *)it##_loop.at.elem)

#endif
