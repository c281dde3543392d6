// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Names of heaps, containers and checkpoints. */
#include <karena/internal/secret.h>

#include "internal.h"

const char *ka_name_objection(const char *name)
{
	if (!name || !*name)
		return "it has no name";
	if (strnlen(name, KA_NAME_MAX + 1) > KA_NAME_MAX)
		return "its name is longer than " __stringify(KA_NAME_MAX) " bytes";
	for (; *name; name++)
		if ((u8)*name < ' ' || *name == 0x7f)
			return "its name has a control character";
	return NULL;
}

static bool is_plain(u8 byte, bool first)
{
	const u8 letter = byte | 0x20;

	return (letter >= 'a' && letter <= 'z') || (byte >= '0' && byte <= '9') || byte == '_' ||
	       (!first && strchr(".:+-", byte));
}

/* One word that means nothing to a shell, to awk, to a spreadsheet or in markup. */
const char *ka_label(char label[KA_LABEL_SIZE], const char *name)
{
	char *end = label;

	for (; *name; name++)
		if (is_plain(*name, end == label))
			*end++ = *name;
		else
			end += sprintf(end, "%%%02X", (u8)*name);
	*end = '\0';
	return label;
}

/* Stands for some bytes in a tree, as an extent of size 1. */
void *ka_key_of(const void *bytes, size_t len)
{
	const siphash_key_t key = { { ka_secret[1], ka_secret[0] } };

	return (void *)(unsigned long)siphash(bytes, len, &key);
}
