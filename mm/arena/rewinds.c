// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Which marks are invalid: a rewind to an older mark has ended them.
 *
 * A mark is a plain value, so the arena remembers the rewinds that ended marks. The record of a
 * rewind replaces those of earlier rewinds to the same position or a higher one. So the records
 * form a stack, with rising positions.
 *
 * A rewind cannot allocate, so struct ka_arena has room for a few records. The stack cannot grow
 * again without an allocation in between. When the room is full, that allocation first moves the
 * records to a spill, which is an object of the arena itself.
 */
#include "arena.h"

void ka_rewinds_spill(struct ka_arena *arena, struct ka_spill *spill)
{
	memcpy(spill->rewinds, arena->rewinds, sizeof(arena->rewinds));
	spill->older = arena->spills;
	arena->spills = spill;
	arena->nr_rewinds = 0;
}

/* A spill is the first object above its last rewind. Take back those that are about to go. */
static void unspill(struct ka_arena *arena, size_t position)
{
	const struct ka_spill *spill;

	while ((spill = arena->spills) && spill->rewinds[KA_REWINDS - 1].position >= position) {
		memcpy(arena->rewinds, spill->rewinds, sizeof(arena->rewinds));
		arena->nr_rewinds = KA_REWINDS;
		arena->spills = spill->older;
	}
}

static size_t last_position(const struct ka_arena *arena)
{
	if (arena->nr_rewinds)
		return arena->rewinds[arena->nr_rewinds - 1].position;
	return arena->spills ? arena->spills->rewinds[KA_REWINDS - 1].position : 0;
}

/* The arena is about to go back to the mark at @level, which will leave it at @position. */
void ka_rewinds_note(struct ka_arena *arena, struct ka_level level, size_t position)
{
	const bool ends_marks = arena->newest.serial != level.serial ||
				last_position(arena) > position;

	unspill(arena, position);
	if (!ends_marks)
		return;
	while (arena->nr_rewinds && arena->rewinds[arena->nr_rewinds - 1].position >= position)
		arena->nr_rewinds--;
	arena->rewinds[arena->nr_rewinds++] = (struct ka_rewind){
		level.serial, arena->marks, position
	};
}

bool ka_mark_is_invalid(const struct ka_arena *arena, struct ka_level level)
{
	const struct ka_rewind *rewinds = arena->rewinds;
	const struct ka_spill *older = arena->spills;

	for (unsigned int n = arena->nr_rewinds; ; n = KA_REWINDS) {
		while (n--) {
			if (level.serial > rewinds[n].last)
				return false;
			if (level.serial > rewinds[n].after || level.position > rewinds[n].position)
				return true;
		}
		if (!older)
			return false;
		rewinds = older->rewinds;
		older = older->older;
	}
}
