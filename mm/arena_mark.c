// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Taking an arena's memory back: marks, scopes, resets and its release. */
#include "arena.h"

/* Free the sides of containers that were born after the mark with this serial. */
static void put_sides(struct ka_arena *arena, u64 serial)
{
	struct ka_chunk **link = &arena->sides;

	arena->youngest_side = 0;
	while (*link) {
		struct ka_chunk *side = *link;

		if (side->born < serial) {
			arena->youngest_side = max(arena->youngest_side, side->born);
			link = &side->next;
			continue;
		}
		*link = side->next;
		arena->side_bytes -= side->used;
		ka_arena_wipe(side + 1, side->used);
		ka_chunk_put(arena, side);
	}
}

/* Where a rewind to @level ends: at its position, or at the highest floor that holds for it. */
static size_t rewound_position(const struct ka_arena *arena, struct ka_level level)
{
	struct ka_floor floor = arena->floor;

	for (const struct ka_chunk *chunk = arena->chunk; ; chunk = chunk->next) {
		if (floor.position && level.serial > floor.born)
			return max(level.position, floor.position);
		if (!chunk || chunk->base <= level.position)
			return level.position;
		floor = chunk->below;
	}
}

static void rewind_to(struct ka_arena *arena, struct ka_level level)
{
	const size_t position = rewound_position(arena, level);

	arena->peak = ka_arena_peak(arena);
	if (arena->newest.serial != level.serial || arena->nr_rewinds || arena->spills)
		ka_rewinds_note(arena, level, position);
	while (arena->base > position) {
		ka_arena_lower_top(arena, arena->start);
		ka_chunk_put(arena, ka_arena_pop(arena));
	}
	ka_arena_lower_top(arena, arena->start + (position - arena->base));
	if (arena->chunk)
		arena->chunk->rewound = true;
	if (level.serial <= arena->floor.born)
		arena->floor = (struct ka_floor){};
	if (arena->sides && arena->youngest_side >= level.serial)
		put_sides(arena, level.serial);
	arena->newest = level;
	ka_arena_open(arena);
}

struct ka_mark ka_arena_mark(struct ka_arena *arena)
{
	static atomic_long_t last_id;

	while (unlikely(!arena->id))
		arena->id = atomic_long_inc_return(&last_id);
	arena->newest = (struct ka_level){ ++arena->marks, ka_arena_position(arena) };
	return (struct ka_mark){ arena->id, arena->newest };
}
EXPORT_SYMBOL_KARENA(ka_arena_mark);

static bool check_mark(const struct ka_arena *arena, const struct ka_mark *mark)
{
	const char *why = NULL;

	if (mark->arena_id != arena->id || !arena->id)
		why = "from another arena";
	else if (mark->level.serial <= arena->reset)
		why = "from before a reset";
	else if (mark->level.serial > arena->newest.serial ||
		 mark->level.position > ka_arena_position(arena))
		why = "beyond the top";
	else if (mark->level.serial != arena->newest.serial && ka_mark_is_dead(arena, mark->level))
		why = "from before a rewind to an older one";
	if (why)
		__ka_report(KA_MISUSE_MARK, "ka_arena_rewind: the mark is %s", why);
	return !why;
}

void ka_arena_rewind(struct ka_arena *arena, struct ka_mark mark)
{
	if (check_mark(arena, &mark))
		rewind_to(arena, mark.level);
}
EXPORT_SYMBOL_KARENA(ka_arena_rewind);

/* Nobody has a copy of a scope's mark, so the one before it is the newest again. */
void __ka_arena_exit(const struct ka_arena_scope *scope)
{
	if (!check_mark(scope->arena, &scope->mark))
		return;
	rewind_to(scope->arena, scope->mark.level);
	scope->arena->newest = scope->outer;
}
EXPORT_SYMBOL_KARENA(__ka_arena_exit);

void __ka_arena_prolong(struct ka_arena *arena, u64 born)
{
	ka_arena_raise_floor(arena, (struct ka_floor){ born, ka_arena_position(arena) });
	if (arena->youngest_side <= born)
		return;
	for (struct ka_chunk *side = arena->sides; side; side = side->next)
		side->born = min(side->born, born);
	arena->youngest_side = born;
}
EXPORT_SYMBOL_KARENA(__ka_arena_prolong);

/* No mark outlives a reset, so it keeps no record of dead ones. */
void ka_arena_reset(struct ka_arena *arena)
{
	arena->newest = (struct ka_level){};
	arena->spills = NULL;
	arena->nr_rewinds = 0;
	rewind_to(arena, arena->newest);
	arena->reset = arena->marks;
	/* The next round would choose the oldest chunk anyway, but perhaps no other. */
	if (arena->chunk && arena->chunk->serial && arena->spares)
		ka_chunk_put(arena, ka_arena_pop(arena));
}
EXPORT_SYMBOL_KARENA(ka_arena_reset);

void ka_arena_reset_keep(struct ka_arena *arena, size_t most)
{
	ka_arena_reset(arena);
	if (arena->held <= most)
		return;
	while (arena->chunk)
		ka_chunk_put(arena, ka_arena_pop(arena));
	ka_chunks_trim(arena, most);
	arena->most_in_use = min(arena->most_in_use, most);
}
EXPORT_SYMBOL_KARENA(ka_arena_reset_keep);

void ka_arena_release(struct ka_arena *arena)
{
	struct ka_arena_opts *opts = &arena->opts;

	ka_arena_reset_keep(arena, 0);
	if (ka_sanitized() && opts->buffer_size)
		__ka_expose(opts->buffer, opts->buffer_size, opts->buffer_size);
	*opts = (struct ka_arena_opts){ .cap = opts->cap };
	ka_arena_enter(arena, NULL, 0);
}
EXPORT_SYMBOL_KARENA(ka_arena_release);
