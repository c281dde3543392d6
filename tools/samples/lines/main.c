// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The sample's word count as a program, which reads its standard input. */
#include "sample.h"

#include <karena/array.h>

#define PIECE	65536

KA_DEFINE_ARRAY(bytes, char);

static int read_all(struct bytes *text)
{
	for (size_t got = PIECE; got == PIECE;) {
		const size_t had = bytes_len(text);
		const int err = bytes_resize(text, had + PIECE, GFP_KERNEL);

		if (err)
			return err;
		got = fread(bytes_at(text, had), 1, PIECE, stdin);
		bytes_truncate(text, had + got);
	}
	return ferror(stdin) ? -errno : 0;
}

int main(void)
{
	ka_scoped(bytes) text = {};
	int err = read_all(&text);

	err = err ?: count_words(ka_default_heap, bytes_data(&text), bytes_len(&text));
	if (err)
		pr_err("%s\n", strerror(-err));
	return !!err;
}
