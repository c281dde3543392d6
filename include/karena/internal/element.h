/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a container knows of its elements. A definition's options are typed, and
 * the cores are not, so each hook has a thunk; all of it folds away when inlined.
 */
#ifndef _KARENA_INTERNAL_ELEMENT_H
#define _KARENA_INTERNAL_ELEMENT_H

#include <karena/types.h>

typedef bool ka_test_fn(const void *elem, void *ctx);

/* NULL where the definition has no such hook. */
struct ka_hooks {
	void (*destroy)(void *elem);
	int (*copy)(void *to, const void *from, gfp_t gfp);
	bool (*equal)(const void *a, const void *b);
	size_t size;
};

/* Integers and pointers: the types whose bytes are their value. */
#ifdef __CHECKER__
#define __ka_is_integer(type)	false	/* sparse cannot tell */
#define __ka_is_word(type)	true
#else
/* The compiler's classes of type are 1 to 4 for integers, and 5 for pointers. */
#define __ka_class_up_to(type, last)	(-1U + __builtin_classify_type(*(type *)NULL) < (last))
#define __ka_is_integer(x)		__ka_class_up_to(x, 4)
#define __ka_is_word(type)		(__ka_class_up_to(type, 5) && sizeof(type) <= 8)
#endif

/* Fail the build if a function that is used has @condition. It takes the optimiser to tell. */
#ifdef __OPTIMIZE__
#define __ka_lacks(hook)	(__builtin_constant_p(!(hook)) && !(hook))
#define __ka_forbid(condition, id, message) do {			\
	__attribute__((__error__(message))) void id(void);		\
									\
	if (condition)							\
		id();							\
} while (0)
#else
#define __ka_lacks(hook)	(!(hook))
#define __ka_forbid(condition, id, message)	assert(!(condition) && message)
#endif

#define __ka_uncopyable(destroy, copy)	(!__ka_lacks(destroy) && __ka_lacks(copy))

static __always_inline void ka_destroy(struct ka_hooks hooks, void *elem)
{
	if (hooks.destroy)
		hooks.destroy(elem);
}

static __always_inline int ka_copy(struct ka_hooks hooks, void *to, const void *from, gfp_t gfp)
{
	if (!hooks.copy) {
		__builtin_memcpy(to, from, hooks.size);
		return 0;
	}
	__builtin_memset(to, 0, hooks.size);
	return hooks.copy(to, from, gfp);
}

static __always_inline bool ka_equal(struct ka_hooks hooks, const void *a, const void *b)
{
	return hooks.equal ? hooks.equal(a, b) : !__builtin_memcmp(a, b, hooks.size);
}

/* name_test() calls a typed predicate that the core holds as a name_closure. */
#define __KA_PREDICATE(name)							\
typedef bool name##_test_fn(const name##_elem_t *elem, void *ctx);		\
										\
struct __##name##_closure {							\
	name##_test_fn *fn;							\
	void *ctx;								\
};										\
										\
static __ka_inline bool __##name##_test(const void *elem, void *closure)	\
{										\
	const struct __##name##_closure *call = closure;			\
										\
	return call->fn(elem, call->ctx);					\
}

/* The options of a sequence of name_elem_t, and name_hooks(). */
#define __KA_ELEMENT(name, ...)									\
static const struct {										\
	void (*destroy)(name##_elem_t *elem);							\
	int (*copy)(name##_elem_t *to, const name##_elem_t *from, gfp_t gfp);			\
	bool (*equal)(const name##_elem_t *a, const name##_elem_t *b);				\
} __##name##_options = { __VA_ARGS__ };								\
												\
__KA_PREDICATE(name)										\
												\
static __ka_inline void __##name##_destroy_elem(void *elem)					\
{												\
	__##name##_options.destroy(elem);							\
}												\
												\
static __ka_inline int __##name##_copy_elem(void *to, const void *from, gfp_t gfp)		\
{												\
	return __##name##_options.copy(to, from, gfp);						\
}												\
												\
static __ka_inline bool __##name##_equal_elems(const void *a, const void *b)			\
{												\
	return __##name##_options.equal(a, b);							\
}												\
												\
static __ka_hot struct ka_hooks __##name##_hooks(void)						\
{												\
	return (struct ka_hooks){								\
		__##name##_options.destroy ? __##name##_destroy_elem : NULL,			\
		__##name##_options.copy ? __##name##_copy_elem : NULL,				\
		__##name##_options.equal ? __##name##_equal_elems : NULL,			\
		sizeof(name##_elem_t),								\
	};											\
}												\
												\
static __ka_hot struct ka_hooks __##name##_copying_hooks(void)					\
{												\
	__ka_forbid(__ka_uncopyable(__##name##_options.destroy, __##name##_options.copy),	\
		    name##_needs_copy,								\
		    "cloning " #name " needs a .copy hook, since it has a .destroy hook");	\
	return __##name##_hooks();								\
}												\
												\
static __ka_hot struct ka_hooks __##name##_comparing_hooks(void)				\
{												\
	__ka_forbid(__ka_lacks(__##name##_options.equal) && !__ka_is_word(name##_elem_t),	\
		    name##_needs_equal, "comparing elements of " #name " needs an .equal hook"); \
	return __##name##_hooks();								\
}

/**
 * ka_swap_bytes() - Exchange two blocks of memory.
 * @a: One block.
 * @b: The other: the same one, or one that does not overlap it.
 * @size: Bytes in each.
 *
 * Context: Any.
 */
void ka_swap_bytes(void *a, void *b, size_t size);

/* What every container does in the same way, given its @raw member and a few of its calls. */
#define __KA_WHOLE(name, storage)								\
__KA_INIT(storage, name)									\
												\
static __ka_inline void name##_swap(struct name *a, struct name *b)				\
{												\
	ka_swap_bytes(a, b, sizeof(*a));							\
}												\
												\
static __ka_inline void name##_move(struct name *to, struct name *from)				\
{												\
	if (to == from)										\
		return;										\
	name##_release(to);									\
	*to = *from;										\
	memset(&from->raw, 0, sizeof(from->raw));						\
}												\
												\
/* As a copy hook it must leave nothing behind, so a failure gives back what it took. */	\
__ka_allocator(__ka_inline, int, name##_clone, (to, from, gfp),					\
	       struct name *to, const struct name *from, gfp_t gfp)				\
{												\
	const bool had_memory = name##_allocated_size(to);					\
	int err;										\
												\
	if (name##_len(to))									\
		return -EBUSY;									\
	err = __##name##_copy_all(to, from, gfp);						\
	if (err && !had_memory)									\
		name##_release(to);								\
	return err;										\
}												\
												\
struct name

#endif
