// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The names that users give to heaps, containers and checkpoints: checks, labels and keys. */
#include "base.h"

/* Why @name is not allowed, or NULL if it is. */
const char *ka_name_error(const char *name)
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

/* Escape @name into one word that a shell, awk, a spreadsheet and markup all take as text. */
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

/* A keyed hash of @name, to use as the start of an extent of size 1 in a struct ka_tree. */
void *ka_name_key(const char *name, size_t len)
{
	const siphash_key_t key = { { ka_secret[1], ka_secret[0] } };

	return (void *)(unsigned long)siphash(name, len, &key);
}
