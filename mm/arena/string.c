// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Copying and formatting strings into an arena. */
#include "arena.h"

static char *copy_string(struct ka_arena *arena, const char *str, size_t len, gfp_t gfp)
{
	char *copy = ka_arena_alloc(arena, len + 1, 1, gfp);

	if (!copy)
		return NULL;
	copy[len] = '\0';
	return memcpy(copy, str, len);
}

char *ka_arena_strndup(struct ka_arena *arena, const char *str, size_t max, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	return str ? copy_string(arena, str, strnlen(str, max), gfp) : NULL;
}
EXPORT_SYMBOL_KARENA(ka_arena_strndup);

char *ka_arena_strdup(struct ka_arena *arena, const char *str, gfp_t gfp)
{
	ka_attribute_to(_RET_IP_);

	return str ? copy_string(arena, str, strlen(str), gfp) : NULL;
}
EXPORT_SYMBOL_KARENA(ka_arena_strdup);

/* Most strings are short, and are then formatted only once. */
char *ka_arena_printf(struct ka_arena *arena, gfp_t gfp, const char *fmt, ...)
{
	ka_attribute_to(_RET_IP_);
	char brief[128], *str;
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(brief, sizeof(brief), fmt, args);
	va_end(args);
	if (len < 0)
		return NULL;
	if ((size_t)len < sizeof(brief))
		return copy_string(arena, brief, len, gfp);

	str = ka_arena_alloc(arena, len + 1UL, 1, gfp);
	if (str) {
		va_start(args, fmt);
		vsnprintf(str, len + 1UL, fmt, args);
		va_end(args);
	}
	return str;
}
EXPORT_SYMBOL_KARENA(ka_arena_printf);
