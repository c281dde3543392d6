// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Exchanging memory without room for a copy. */
#include <karena/order.h>

static __always_inline void swap_piece(void *a, void *b, size_t size)
{
	unsigned long x[2], y[2];

	__builtin_memcpy(x, a, size);
	__builtin_memcpy(y, b, size);
	__builtin_memcpy(a, y, size);
	__builtin_memcpy(b, x, size);
}

void ka_swap_bytes(void *a, void *b, size_t size)
{
	const size_t piece = 2 * sizeof(long);
	size_t done = 0;

	for (; size - done >= piece; done += piece)
		swap_piece(a + done, b + done, piece);
	for (; size - done >= 4; done += 4)
		swap_piece(a + done, b + done, 4);
	for (; done < size; done++)
		swap_piece(a + done, b + done, 1);
}
EXPORT_SYMBOL_KARENA(ka_swap_bytes);
