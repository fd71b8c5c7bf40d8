/* Which generated code was at an address at a time.
 *
 * Each piece of code gets offsets of its own in the process's [jit] image, so code that is replaced
 * keeps its samples. A jitdump dates its entries. A perf map does not: when one of its entries
 * replaces another, samples from before it was read could be of either, and get no name.
 *
 * Names can also come late: Java writes its map at exit, and V8 buffers its dump. A sampled
 * address then waits as a "site", and is named if one piece of code held it all the while.
 */
#include "libcollect/runtime/jit/jit.h"

#include <fnmatch.h>
#include <xxhash.h>

#include "libcollect/runtime/jit/ancestry.h"
#include "libcollect/runtime/jit/details.h"
#include "libcollect/runtime/jit/table.h"
#include "libcollect/store/store.h"

/* For each process. Past these, code goes unnamed. */
#define MAX_SITES (1 << 20)
#define MAX_CODE_SIZE (1 << 30)
/* The offset in [jit] of code that could be one of two. */
#define AMBIGUOUS 0

struct site {
	uint64_t key;
	uint64_t address;
	struct location location; /* holds a reference */
	uint64_t first;
	uint64_t last;
	struct jit_code *code; /* what was there at @first, once that is known */
};

struct change {
	uint64_t time;
	uint64_t moved_from;
	struct jit_code *code;
};

struct jit {
	struct store *store;
	struct binary *image;
	/* Most children never run generated code, so until one does it has only these. */
	struct jit_heritage *heritage; /* its parent's code, or NULL */
	uint64_t forked; /* 0 if that was not seen */
	uint64_t execed; /* when it replaced a program that generated code, or 0 */

	bool is_watched;
	struct jit_file file;
	struct jit_table table;
	VEC(struct change) changes; /* read, but later than the samples so far */
	size_t next_change;
	size_t change_bytes;
	struct map sites;
	struct map own_ranges; /* of struct binary, by a hash of its bounds */
	struct map rule_by_offset; /* in [jit] */
	struct map line_stored_in; /* the store's generation, by offset in [jit] */
	struct intern rules;
	uint32_t round;
	bool has_read;
	bool has_news;
	uint64_t latest_entry;
};

static void advance(struct jit *jit, uint64_t time)
{
	for (; jit->next_change < jit->changes.count; jit->next_change++) {
		const struct change *change = &jit->changes.items[jit->next_change];

		if (change->time > time)
			return;
		jit->change_bytes -= jit_code_bytes(change->code);
		jit_table_add(&jit->table, change->code, change->moved_from, change->time);
	}
	jit->next_change = jit->changes.count = 0;
}

static void take_entry(void *ctx, const struct jit_entry *entry)
{
	struct change change = { .time = entry->time, .moved_from = entry->moved_from };
	struct jit *jit = ctx;

	if (!entry->size || entry->size > MAX_CODE_SIZE ||
	    entry->start + entry->size < entry->start)
		return;
	change.code = jit_code_new(entry->start, entry->size, entry->name ?: "");
	if (!change.code)
		return;
	change.code->details = entry->details;
	jit->has_news = true;
	jit->latest_entry = MAX(jit->latest_entry, entry->time);
	if (entry->time && jit->change_bytes <= JIT_MAX_NAME_BYTES &&
	    !vec_push(&jit->changes, change))
		jit->change_bytes += jit_code_bytes(change.code);
	else
		jit_table_add(&jit->table, change.code, change.moved_from, change.time);
}

/* Up to when the entries that have been read tell the whole story. */
static uint64_t known_until(const struct jit *jit)
{
	return jit->file.is_timed && jit->file.is_behind ? jit->latest_entry : UINT64_MAX;
}

static void drop_site(struct jit *jit, struct site *site)
{
	jit->store->jit_sites--;
	binary_put(site->location.binary);
	jit_code_put(site->code);
	free(site);
}

/* Of @address in @code, which has @offset in [jit]. */
static void keep_line(struct jit *jit, const struct jit_code *code, uint64_t address,
		      uint64_t offset)
{
	void *generation = (void *)(uintptr_t)jit->store->generation;
	char source[JIT_NAME_SIZE];
	uint32_t line;

	if (!code->details.lines || map_get(&jit->line_stored_in, offset) == generation)
		return;
	if (jit->line_stored_in.count == MAX_SITES)
		map_free(&jit->line_stored_in);
	map_put(&jit->line_stored_in, offset, generation);
	line = jit_details_line(&jit->file, code, address, source);
	if (line)
		store_line(jit->store, jit->image, offset, source, line);
}

/* These two return whether the site's wait is over. */
static bool settle_undated(struct jit *jit, const struct site *site)
{
	const struct jit_code *code = jit_table_find(&jit->table, site->address);
	uint64_t before;

	if (!code)
		return false;
	before = MIN(site->address - code->start, site->location.offset);
	if (site->location.binary == jit->image && code->certain_from <= site->first)
		store_symbol(jit->store, jit->image, site->location.offset, 1, code->name);
	else if (code->certain_from <= site->first)
		store_symbol(jit->store, site->location.binary, site->location.offset - before,
			     before + (code->start + code->size - site->address), code->name);
	return true;
}

static bool settle_dated(struct jit *jit, const struct site *site)
{
	const struct jit_code *code = site->code;

	if (!code)
		return site->first <= known_until(jit);
	if (code->replaced_at && code->replaced_at <= site->last)
		return true;
	if (site->last > known_until(jit))
		return false;
	store_symbol(jit->store, site->location.binary, site->location.offset, 1, code->name);
	keep_line(jit, code, site->address, site->location.offset);
	return true;
}

static int compare_first_samples(const void *a, const void *b)
{
	return COMPARE((*(struct site *const *)a)->first, (*(struct site *const *)b)->first);
}

static void settle_sites(struct jit *jit, uint64_t time)
{
	VEC(struct site *) sites = { 0 };

	if (vec_reserve(&sites, jit->sites.count))
		return;
	map_for_each(slot, &jit->sites)
		(void)vec_push(&sites, slot->value);
	vec_sort(&sites, compare_first_samples);
	vec_for_each(each, &sites) {
		struct site *site = *each;

		if (!jit->file.is_timed || site->code || site->first > known_until(jit))
			continue;
		advance(jit, site->first);
		site->code = jit_table_find(&jit->table, site->address);
		if (site->code)
			site->code->references++;
	}
	advance(jit, time);
	vec_for_each(each, &sites) {
		struct site *site = *each;
		bool is_over =
			jit->file.is_timed ? settle_dated(jit, site) : settle_undated(jit, site);

		if (is_over)
			drop_site(jit, map_remove(&jit->sites, site->key));
	}
	vec_free(&sites);
}

static void refresh(struct jit *jit, uint64_t time, bool is_final)
{
	uint64_t was_known_until = known_until(jit);

	jit->has_news = false;
	jit_file_read(&jit->file, is_final, take_entry, jit);
	if (jit->has_news || known_until(jit) != was_known_until)
		settle_sites(jit, time);
}

/* Offsets are unique in the whole recording, as a process's number may come again. */
static uint64_t reserve_offsets(struct jit *jit, uint64_t size)
{
	uint64_t first = jit->store->jit_offsets + 1;

	jit->store->jit_offsets += size;
	return first;
}

/* A child shares its parent's ranges of anonymous memory, but not the code that either writes there
 * later. So names that come late go to a range of its own. NULL without memory.
 */
static struct binary *own_range(struct jit *jit, struct binary *range)
{
	const uint64_t bounds[] = { range->start, range->end };
	uint64_t key = XXH3_64bits(bounds, sizeof(bounds));
	struct binary *own;

	if (range->pid == jit->image->pid)
		return range;
	own = map_get(&jit->own_ranges, key);
	if (own)
		return own;
	own = binary_new(range->kind, range->path);
	if (!own || map_put(&jit->own_ranges, key, own)) {
		binary_put(own);
		return NULL;
	}
	own->start = range->start;
	own->end = range->end;
	own->pid = jit->image->pid;
	return own;
}

static void wait_for_name(struct jit *jit, uint64_t time, uint64_t address,
			  struct location *location)
{
	/* The same address may be sampled in two mappings, as a code heap grows. */
	uint64_t key = jit->file.is_timed ? address : address ^ (uintptr_t)location->binary << 20;
	struct site *site = map_get(&jit->sites, key);

	if (!site) {
		site = jit->sites.count < MAX_SITES ? malloc(sizeof(*site)) : NULL;
		if (!site || map_put(&jit->sites, key, site)) {
			free(site);
			return;
		}
		*site = (struct site){
			.key = key, .address = address, .location = *location, .first = time
		};
		if (jit->file.is_timed)
			site->location = (struct location){ .binary = jit->image,
							    .offset = reserve_offsets(jit, 1) };
		binary_get(site->location.binary);
		jit->store->jit_sites++;
	}
	if (site->address == address) {
		site->last = time;
		*location = site->location;
	}
}

static uint64_t offset_in(struct jit *jit, struct jit_code *code, uint64_t address)
{
	if (!code->offset)
		code->offset = reserve_offsets(jit, code->size);
	if (code->stored_in != jit->store->generation) {
		code->stored_in = jit->store->generation;
		store_symbol(jit->store, jit->image, code->offset, code->size, code->name);
	}
	return code->offset + (address - code->start);
}

/* NULL if no code is known to have been there. */
static struct jit_code *find_code(struct jit *jit, uint32_t round, uint64_t time, uint64_t address)
{
	if (!jit->has_read || jit->round != round)
		refresh(jit, time, false);
	jit->has_read = true;
	jit->round = round;
	if (time > known_until(jit))
		return NULL;
	advance(jit, time);
	return jit_table_find(&jit->table, address);
}

const struct cfi_rule *jit_rule(struct jit *jit, uint32_t round, uint64_t time, uint64_t address)
{
	struct jit_code *code = jit->is_watched ? find_code(jit, round, time, address) : NULL;
	const struct cfi_rule *rule;
	union cfi_any_rule new;
	uint64_t offset;

	if (!code || !code->details.frames || time < code->certain_from)
		return &cfi_no_rule;
	offset = offset_in(jit, code, address);
	rule = map_get(&jit->rule_by_offset, offset);
	if (rule)
		return rule;
	if (jit->rule_by_offset.count == MAX_SITES)
		map_free(&jit->rule_by_offset);
	memset(&new, 0, sizeof(new));
	jit_details_rule(&jit->file, code, address, &new.rule);
	rule = cfi_rule_keep(&jit->rules, &new.rule);
	map_put(&jit->rule_by_offset, offset, (void *)rule);
	return rule;
}

void jit_locate(struct jit *jit, uint32_t round, uint64_t time, uint64_t address,
		struct location *location)
{
	struct jit_code *code = find_code(jit, round, time, address);

	if (code) {
		location->binary = jit->image;
		location->offset = AMBIGUOUS;
		if (time < code->certain_from)
			return;
		location->offset = offset_in(jit, code, address);
		keep_line(jit, code, address, location->offset);
		return;
	}
	location->binary = own_range(jit, location->binary);
	if (!location->binary)
		location->offset = 0;
	else if (!jit->file.is_timed || time > known_until(jit))
		wait_for_name(jit, time, address, location);
}

void jit_settle(struct jit *jit, uint64_t time)
{
	if (jit->sites.count)
		refresh(jit, time, true);
}

static struct jit *new_jit(uint32_t pid, struct store *store)
{
	struct jit *jit = calloc(1, sizeof(*jit));

	if (!jit)
		return NULL;
	jit->image = binary_new(DB_IMAGE_JIT, "[jit]");
	if (!jit->image) {
		free(jit);
		return NULL;
	}
	jit->image->pid = pid;
	jit->store = store;
	store->jit_count++;
	return jit;
}

bool jit_watch(struct jit **slot, uint32_t pid, struct store *store)
{
	struct jit *jit = *slot ? *slot : new_jit(pid, store);

	*slot = jit;
	if (!jit || jit->is_watched)
		return jit;
	jit->is_watched = true;
	jit_file_init(&jit->file, pid, jit->execed);
	if (jit->heritage)
		jit_table_inherit(&jit->table, jit->heritage, jit->forked);
	else if (jit->file.forked && !jit->forked)
		jit_ancestry_read(pid, take_entry, jit);
	jit_heritage_put(jit->heritage);
	jit->heritage = NULL;
	return true;
}

struct jit *jit_fork(struct jit *parent, uint32_t pid, uint64_t time)
{
	struct jit *child = parent ? new_jit(pid, parent->store) : NULL;

	if (!child)
		return NULL;
	if (!parent->is_watched) {
		child->heritage = jit_heritage_get(parent->heritage);
		child->forked = parent->forked;
		return child;
	}
	child->forked = time;
	refresh(parent, time, false);
	/* What a buffer still holds may replace any of the code. */
	if (time > known_until(parent))
		return child;
	advance(parent, time);
	child->heritage = jit_table_bequeath(&parent->table);
	return child;
}

struct jit *jit_exec(struct jit *former, uint64_t time)
{
	struct jit *jit = NULL;

	/* A launcher that generates no code may have written the map for this program. */
	if (former && former->is_watched)
		jit = new_jit(former->image->pid, former->store);
	if (jit)
		jit->execed = time;
	jit_free(former);
	return jit;
}

bool jit_is_dump(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump", basename(path), 0);
}

void jit_use_dump(struct jit *jit, const struct record *map)
{
	jit_file_use_dump(&jit->file, map);
	jit->has_read = false;
}

void jit_free(struct jit *jit)
{
	if (!jit)
		return;
	jit->store->jit_count--;
	map_for_each(slot, &jit->sites)
		drop_site(jit, slot->value);
	for (size_t i = jit->next_change; i < jit->changes.count; i++)
		jit_code_put(jit->changes.items[i].code);
	jit_table_free(&jit->table);
	jit_heritage_put(jit->heritage);
	map_for_each(slot, &jit->own_ranges)
		binary_put(slot->value);
	map_free(&jit->own_ranges);
	map_free(&jit->sites);
	map_free(&jit->rule_by_offset);
	map_free(&jit->line_stored_in);
	intern_free(&jit->rules);
	vec_free(&jit->changes);
	if (jit->is_watched)
		jit_file_close(&jit->file);
	binary_put(jit->image);
	free(jit);
}
