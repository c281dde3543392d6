// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * ka_array_printf(): formatted text at the end of an array of bytes.
 *
 * The text is formatted straight into the unused capacity. If it does not fit, the array grows
 * and it is formatted again. If it then still does not fit, an argument has changed meanwhile,
 * and the call fails with -EAGAIN.
 */
#include "internal.h"

/* Format into the unused capacity, and keep the text if it fits. Returns its length. */
static __printf(2, 0) int format(struct ka_store store, const char *fmt, va_list args)
{
	const size_t len = store.raw->len, slack = ka_store_capacity(store) - len;
	int n;

	n = vsnprintf(slack ? ka_store_push(store, slack) : NULL, slack, fmt, args);
	ka_store_set_len(store, n >= 0 && (size_t)n < slack ? len + n : len);
	return n;
}

/* The arguments may point into the array, so its old memory is freed last. */
int __ka_array_printf(struct ka_ref ref, gfp_t gfp, const char *fmt, ...)
{
	ka_attribute_to(_RET_IP_);
	const struct ka_store store = ka_array_store(ref);
	const size_t len = store.raw->len;
	struct ka_growth growth;
	va_list args;
	int n, err;

	if (!ka_check_busy(ref, KA_IDLE))
		return -EBUSY;
	va_start(args, fmt);
	n = format(store, fmt, args);
	va_end(args);
	if (n <= 0 || store.raw->len != len)
		return n < 0 ? -EINVAL : 0;

	err = ka_growth_begin(&growth, store, n + 1UL, gfp);
	if (err)
		return err;
	va_start(args, fmt);
	n = format(store, fmt, args);
	va_end(args);
	err = n > 0 && store.raw->len == len ? -EAGAIN : 0;
	ka_growth_end(&growth, store, !err);
	return err;
}
EXPORT_SYMBOL_KARENA(__ka_array_printf);
