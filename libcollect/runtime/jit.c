/* Which generated code was at an address at a time.
 *
 * Each piece of code gets offsets of its own in the process's [jit] image, so code that is replaced
 * keeps its samples. A jitdump dates its entries. A perf map does not: when one of its entries
 * replaces another, samples from before it was read could be of either, and get no name.
 *
 * Names can also come late: Java writes its map at exit, and V8 buffers its dump. A sampled
 * address then waits as a "site", and is named if one piece of code held it all the while.
 */
#include "libcollect/runtime/jit.h"

#include <fnmatch.h>
#include <search.h>

#include "libcollect/runtime/jit_file.h"
#include "libcollect/machine.h"
#include "libcollect/store/store.h"

/* For each process. Past these, code goes unnamed. */
#define MAX_NAME_BYTES (256 << 20)
#define MAX_SITES (1 << 20)
#define MAX_CODE_SIZE (1 << 30)
/* The offset in [jit] of code that could be one of two. */
#define AMBIGUOUS 0

struct code {
	uint64_t start;
	uint64_t size;
	uint64_t offset; /* in [jit]; 0 until it is sampled */
	uint64_t certain_from;
	uint64_t replaced_at; /* 0 while it is in the tree */
	uint32_t stored_in;
	unsigned int references;
	char name[];
};

struct site {
	uint64_t key;
	uint64_t address;
	struct place place; /* holds a reference */
	uint64_t first;
	uint64_t last;
	struct code *code; /* what was there at @first, once that is known */
};

struct change {
	uint64_t time;
	uint64_t moved_from;
	struct code *code;
};

struct jit {
	struct store *store;
	struct binary *image;
	struct jit_file file;
	void *tree; /* of struct code, none overlapping */
	VEC(struct change) changes; /* read, but later than the samples so far */
	size_t next_change;
	struct map sites;
	size_t name_bytes;
	uint32_t round;
	bool has_read;
	bool has_news;
	uint64_t latest_entry;
};

static struct code *new_code(struct jit *jit, uint64_t start, uint64_t size, const char *name)
{
	size_t bytes = sizeof(struct code) + strlen(name) + 1;
	struct code *code = malloc(bytes);

	if (!code)
		return NULL;
	*code = (struct code){ .start = start, .size = size, .references = 1 };
	memcpy(code->name, name, bytes - sizeof(*code));
	jit->name_bytes += bytes;
	return code;
}

static void put_code(struct jit *jit, struct code *code)
{
	if (!code || --code->references)
		return;
	jit->name_bytes -= sizeof(*code) + strlen(code->name) + 1;
	free(code);
}

static int compare_ranges(const void *a, const void *b)
{
	const struct code *x = a, *y = b;

	return (x->start >= y->start + y->size) - (y->start >= x->start + x->size);
}

static struct code *find_code(const struct jit *jit, uint64_t start, uint64_t size)
{
	struct code range = { .start = start, .size = size };
	struct code **found = tfind(&range, &jit->tree, compare_ranges);

	return found ? *found : NULL;
}

static void remove_code(struct jit *jit, struct code *code, uint64_t time)
{
	tdelete(code, &jit->tree, compare_ranges);
	code->replaced_at = time ?: 1;
	put_code(jit, code);
}

/* Takes change->code. */
static void apply(struct jit *jit, const struct change *change)
{
	struct code *code = change->code, *old;

	if (change->moved_from && (old = find_code(jit, change->moved_from, 1))) {
		struct code *moved = new_code(jit, code->start, code->size, old->name);

		put_code(jit, code);
		remove_code(jit, old, change->time);
		if (!(code = moved))
			return;
	}
	while ((old = find_code(jit, code->start, code->size))) {
		bool same_name = !strcmp(old->name, code->name);

		if (same_name && old->start == code->start && old->size == code->size) {
			put_code(jit, code);
			return;
		}
		if (!change->time)
			code->certain_from = MAX(code->certain_from,
						 same_name ? old->certain_from : machine_clock());
		remove_code(jit, old, change->time);
	}
	/* Code with no name, or past the limit, still ends what it overwrote. */
	if (!*code->name || jit->name_bytes > MAX_NAME_BYTES ||
	    !tsearch(code, &jit->tree, compare_ranges))
		put_code(jit, code);
}

static void advance(struct jit *jit, uint64_t time)
{
	while (jit->next_change < jit->changes.count &&
	       jit->changes.items[jit->next_change].time <= time)
		apply(jit, &jit->changes.items[jit->next_change++]);
	if (jit->next_change == jit->changes.count)
		jit->next_change = jit->changes.count = 0;
}

static void take_entry(void *ctx, const struct jit_entry *entry)
{
	struct jit *jit = ctx;
	struct change change = { entry->time, entry->moved_from, NULL };

	if (!entry->size || entry->size > MAX_CODE_SIZE ||
	    entry->start + entry->size < entry->start)
		return;
	change.code = new_code(jit, entry->start, entry->size, entry->name ?: "");
	if (!change.code)
		return;
	jit->has_news = true;
	jit->latest_entry = MAX(jit->latest_entry, entry->time);
	if (!entry->time || jit->name_bytes > MAX_NAME_BYTES || vec_push(&jit->changes, change))
		apply(jit, &change);
}

/* Up to when the entries that have been read tell the whole story. */
static uint64_t known_until(const struct jit *jit)
{
	return jit->file.is_timed && jit->file.is_behind ? jit->latest_entry : UINT64_MAX;
}

static void drop_site(struct jit *jit, struct site *site)
{
	binary_put(site->place.binary);
	put_code(jit, site->code);
	free(site);
}

/* These two return whether the site's wait is over. */
static bool settle_undated(struct jit *jit, const struct site *site)
{
	const struct code *code = find_code(jit, site->address, 1);
	uint64_t before;

	if (!code)
		return false;
	before = MIN(site->address - code->start, site->place.offset);
	if (site->place.binary == jit->image && code->certain_from <= site->first)
		store_symbol(jit->store, jit->image, site->place.offset, 1, code->name);
	else if (code->certain_from <= site->first)
		store_symbol(jit->store, site->place.binary, site->place.offset - before,
			     before + (code->start + code->size - site->address), code->name);
	return true;
}

static bool settle_dated(struct jit *jit, const struct site *site)
{
	const struct code *code = site->code;

	if (!code)
		return site->first <= known_until(jit);
	if (code->replaced_at && code->replaced_at <= site->last)
		return true;
	if (site->last > known_until(jit))
		return false;
	store_symbol(jit->store, site->place.binary, site->place.offset, 1, code->name);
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
		site->code = find_code(jit, site->address, 1);
		if (site->code)
			site->code->references++;
	}
	advance(jit, time);
	vec_for_each(site, &sites)
		if ((jit->file.is_timed ? settle_dated : settle_undated)(jit, *site))
			drop_site(jit, map_remove(&jit->sites, (*site)->key));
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

static void wait_for_name(struct jit *jit, uint64_t time, uint64_t address, struct place *place)
{
	/* The same address may be sampled in two mappings, as a code heap grows. */
	uint64_t key = jit->file.is_timed ? address : address ^ (uintptr_t)place->binary << 20;
	struct site *site = map_get(&jit->sites, key);

	if (!site) {
		site = jit->sites.count < MAX_SITES ? malloc(sizeof(*site)) : NULL;
		if (!site || map_put(&jit->sites, key, site)) {
			free(site);
			return;
		}
		*site = (struct site){
			.key = key, .address = address, .place = *place, .first = time
		};
		if (jit->file.is_timed)
			site->place = (struct place){ jit->image, reserve_offsets(jit, 1), 0 };
		binary_get(site->place.binary);
	}
	if (site->address == address) {
		site->last = time;
		*place = site->place;
	}
}

static uint64_t offset_in(struct jit *jit, struct code *code, uint64_t address)
{
	if (!code->offset)
		code->offset = reserve_offsets(jit, code->size);
	if (code->stored_in != jit->store->generation) {
		code->stored_in = jit->store->generation;
		store_symbol(jit->store, jit->image, code->offset, code->size, code->name);
	}
	return code->offset + (address - code->start);
}

void jit_locate(struct jit *jit, uint32_t round, uint64_t time, uint64_t address,
		struct place *place)
{
	struct code *code = NULL;

	if (!jit->has_read || jit->round != round)
		refresh(jit, time, false);
	jit->has_read = true;
	jit->round = round;
	if (time <= known_until(jit)) {
		advance(jit, time);
		code = find_code(jit, address, 1);
	}
	if (code) {
		place->binary = jit->image;
		place->offset =
			time < code->certain_from ? AMBIGUOUS : offset_in(jit, code, address);
	} else if (!jit->file.is_timed || time > known_until(jit)) {
		wait_for_name(jit, time, address, place);
	}
}

void jit_settle(struct jit *jit, uint64_t time)
{
	if (jit->sites.count)
		refresh(jit, time, true);
}

bool jit_watch(struct jit **jit, uint32_t pid, struct store *store)
{
	struct jit *new = *jit ? NULL : calloc(1, sizeof(*new));

	if (new && (new->image = binary_new(DB_IMAGE_JIT, "[jit]"))) {
		new->image->pid = pid;
		new->store = store;
		jit_file_init(&new->file, pid);
		*jit = new;
	} else {
		free(new);
	}
	return *jit;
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
	map_for_each(slot, &jit->sites)
		drop_site(jit, slot->value);
	for (size_t i = jit->next_change; i < jit->changes.count; i++)
		free(jit->changes.items[i].code);
	tdestroy(jit->tree, free);
	map_free(&jit->sites);
	vec_free(&jit->changes);
	jit_file_close(&jit->file);
	binary_put(jit->image);
	free(jit);
}
