/* Keeps a process's generated code in a search tree, and hands it down to children. */
#include "libcollect/runtime/jit/table.h"

#include <search.h>

#include "libcollect/machine.h"
#include "libutil/vec.h"

/* No entry has this name, as the blanks before one are dropped. */
#define FREED " "

struct jit_heritage {
	unsigned int references;
	VEC(struct jit_code *) codes; /* each holds a reference */
};

struct jit_code *jit_code_new(uint64_t start, uint64_t size, const char *name)
{
	size_t name_size = strlen(name) + 1;
	struct jit_code *code = malloc(sizeof(*code) + name_size);

	if (!code)
		return NULL;
	*code = (struct jit_code){ .start = start, .size = size, .references = 1 };
	memcpy(code->name, name, name_size);
	return code;
}

size_t jit_code_bytes(const struct jit_code *code)
{
	return sizeof(*code) + strlen(code->name) + 1;
}

void jit_code_put(struct jit_code *code)
{
	if (!code)
		return;
	code->references--;
	if (!code->references)
		free(code);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *a, const void *b)
{
	const struct jit_code *x = a, *y = b;

	if (x->start >= y->start + y->size)
		return 1;
	return y->start >= x->start + x->size ? -1 : 0;
}

static struct jit_code *find_overlap(const struct jit_table *table, uint64_t start, uint64_t size)
{
	struct jit_code range = { .start = start, .size = size };
	struct jit_code **found = tfind(&range, &table->tree, compare_ranges);

	return found ? *found : NULL;
}

struct jit_code *jit_table_find(const struct jit_table *table, uint64_t address)
{
	return find_overlap(table, address, 1);
}

static void note_change(struct jit_table *table)
{
	jit_heritage_put(table->heritage);
	table->heritage = NULL;
}

static void remove_code(struct jit_table *table, struct jit_code *code, uint64_t time)
{
	note_change(table);
	tdelete(code, &table->tree, compare_ranges);
	table->bytes -= jit_code_bytes(code);
	code->replaced_at = MAX(time, 1);
	jit_code_put(code);
}

/* Takes @code, which overlaps nothing. */
static void insert_code(struct jit_table *table, struct jit_code *code)
{
	if (!*code->name || table->bytes > JIT_MAX_NAME_BYTES ||
	    !tsearch(code, &table->tree, compare_ranges)) {
		jit_code_put(code);
		return;
	}
	note_change(table);
	table->bytes += jit_code_bytes(code);
}

/* Takes @code, and returns it with the name of what was at @from. NULL without memory. */
static struct jit_code *move_code(struct jit_table *table, struct jit_code *code, uint64_t from,
				  uint64_t time)
{
	struct jit_code *old = jit_table_find(table, from), *moved;

	if (!old)
		return code;
	moved = jit_code_new(code->start, code->size, old->name);
	if (moved)
		moved->details = old->details;
	jit_code_put(code);
	remove_code(table, old, time);
	return moved;
}

/* Other code was there, so whatever a perf map puts there later cannot name earlier samples. */
static void mark_freed(struct jit_table *table, uint64_t start, uint64_t end)
{
	struct jit_code *freed = start < end ? jit_code_new(start, end - start, FREED) : NULL;

	if (!freed)
		return;
	freed->certain_from = UINT64_MAX;
	insert_code(table, freed);
}

static void replace_undated(struct jit_table *table, struct jit_code *old, struct jit_code *code)
{
	uint64_t start = old->start, end = old->start + old->size;
	bool has_same_name = !strcmp(old->name, code->name);

	code->certain_from =
		MAX(code->certain_from, has_same_name ? old->certain_from : machine_clock());
	remove_code(table, old, 0);
	mark_freed(table, start, code->start);
	mark_freed(table, code->start + code->size, end);
}

void jit_table_add(struct jit_table *table, struct jit_code *code, uint64_t moved_from,
		   uint64_t time)
{
	if (moved_from)
		code = move_code(table, code, moved_from, time);
	if (!code)
		return;
	/* Code with no name, or past the limit, still ends what it overwrote. */
	for (;;) {
		struct jit_code *old = find_overlap(table, code->start, code->size);
		bool has_same_name = old && !strcmp(old->name, code->name);

		if (!old)
			break;
		if (has_same_name && old->start == code->start && old->size == code->size &&
		    !code->details.frames && !code->details.lines) {
			jit_code_put(code);
			return;
		}
		if (time)
			remove_code(table, old, time);
		else
			replace_undated(table, old, code);
	}
	insert_code(table, code);
}

static void put_node(void *code)
{
	jit_code_put(code);
}

void jit_table_free(struct jit_table *table)
{
	jit_heritage_put(table->heritage);
	tdestroy(table->tree, put_node);
	*table = (struct jit_table){ 0 };
}

static void add_to_heritage(const void *node, VISIT visit, void *ctx)
{
	struct jit_code *code = *(struct jit_code *const *)node;
	struct jit_heritage *heritage = ctx;

	/* Each node is visited once in one of these ways. */
	if ((visit == postorder || visit == leaf) && !vec_push(&heritage->codes, code))
		code->references++;
}

struct jit_heritage *jit_table_bequeath(struct jit_table *table)
{
	if (!table->heritage) {
		table->heritage = calloc(1, sizeof(*table->heritage));
		if (!table->heritage)
			return NULL;
		table->heritage->references = 1;
		twalk_r(table->tree, add_to_heritage, table->heritage);
	}
	return jit_heritage_get(table->heritage);
}

void jit_table_inherit(struct jit_table *table, const struct jit_heritage *heritage,
		       uint64_t forked)
{
	vec_for_each(each, &heritage->codes) {
		const struct jit_code *code = *each;
		struct jit_code *copy;

		if (code->certain_from > forked)
			continue;
		copy = jit_code_new(code->start, code->size, code->name);
		if (copy)
			insert_code(table, copy);
	}
}

struct jit_heritage *jit_heritage_get(struct jit_heritage *heritage)
{
	if (heritage)
		heritage->references++;
	return heritage;
}

void jit_heritage_put(struct jit_heritage *heritage)
{
	if (!heritage)
		return;
	heritage->references--;
	if (heritage->references)
		return;
	vec_for_each(code, &heritage->codes)
		jit_code_put(*code);
	vec_free(&heritage->codes);
	free(heritage);
}
