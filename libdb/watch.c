/* Records are only appended, so each is read and verified once. Counters change in place, so those
 * in the blocks whose stamps have changed are read again, and compared with our copy.
 */
#include "libdb/watch.h"

#include "libdb/layout.h"
#include "libutil/file.h"
#include "libutil/vec.h"

#define CHUNK_BLOCKS 16
/* In place of the type of a counter that has not grown. No release will have this many types. */
#define HIDDEN UINT8_MAX

/* The values of a counter, while our copy of it holds only its growth. */
struct shown {
	db_id id;
	uint64_t count;
	uint64_t weight;
};

struct stamps {
	uint32_t table; /* that they lay behind; 0 if they say nothing */
	VEC(uint32_t) blocks;
};

struct db_watch {
	int fd;
	struct db_part *part;
	bool has_read;
	bool is_written; /* as the last reading began */
	VEC(uint32_t) low_counts; /* by id. They spare most counters a look at our copy */
	VEC(struct shown) shown;
	struct stamps stamps;
	struct stamps earlier_stamps;
};

int db_watch_open(struct db_watch **out, const char *path, unsigned int flags, struct error *err)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = DB_WATCH_OFFSET, .l_len = 1 };
	struct db_watch *watch = calloc(1, sizeof(*watch));
	int ret;

	if (!watch)
		return error_nomem(err);
	watch->fd = file_open_regular(AT_FDCWD, path, 0, err);
	ret = MIN(watch->fd, 0);
	if (!ret) {
		/* Without it the news only come in larger steps. */
		fcntl(watch->fd, F_OFD_SETLK, &lock);
		ret = db_part_open(&watch->part, path, flags, err);
	}
	if (ret)
		db_watch_free(watch);
	else
		*out = watch;
	return ret;
}

void db_watch_free(struct db_watch *watch)
{
	if (!watch)
		return;
	cleanup_close(&watch->fd);
	db_part_free(watch->part);
	vec_free(&watch->low_counts);
	vec_free(&watch->shown);
	vec_free(&watch->stamps.blocks);
	vec_free(&watch->earlier_stamps.blocks);
	free(watch);
}

static struct db_counter *counter_at(const struct db_part *part, db_id id)
{
	return (struct db_counter *)db_head_at(part->units, id);
}

static int hide_counters(struct db_watch *watch)
{
	struct db_part *part = watch->part;

	vec_for_each(shown, &watch->shown) {
		counter_at(part, shown->id)->count = shown->count;
		counter_at(part, shown->id)->weight = shown->weight;
		part->types[shown->id] = HIDDEN;
	}
	watch->shown.count = 0;
	for (db_id id = watch->low_counts.count; id < part->count; id++) {
		uint8_t *type = &part->types[id];

		if (vec_push(&watch->low_counts, (uint32_t)counter_at(part, id)->count))
			return -ENOMEM;
		if (*type < DB_TYPE_END && db_layouts[*type].is_counter)
			*type = HIDDEN;
	}
	return 0;
}

static bool is_sum(enum db_type type)
{
	return type < DB_TYPE_END && type != DB_WAIT_PEAK && type != DB_WAIT_CARRY;
}

/* A counter that is caught in the middle of a change keeps its growth for the next time. */
static int take_growth(struct db_watch *watch, db_id id, const struct db_counter *now)
{
	struct db_counter *own = counter_at(watch->part, id);

	if (now->count <= own->count || now->weight < own->weight || !is_sum(own->head.type) ||
	    now->head.units != 1 || now->head.check != db_record_check(&now->head, id))
		return 0;
	if (vec_push(&watch->shown,
		     (struct shown){ .id = id, .count = now->count, .weight = now->weight }))
		return -ENOMEM;
	watch->low_counts.items[id] = now->count;
	own->count = now->count - own->count;
	own->weight = now->weight - own->weight;
	watch->part->types[id] = own->head.type;
	return 0;
}

static int compare_blocks(struct db_watch *watch, size_t block, size_t count, struct error *err)
{
	struct db_counter chunk[CHUNK_BLOCKS * DB_BLOCK_UNITS];
	const struct db_part *part = watch->part;
	db_id first = block * DB_BLOCK_UNITS, end;
	ssize_t size =
		pread(watch->fd, chunk, count * DB_BLOCK_UNITS * DB_UNIT, (off_t)first * DB_UNIT);

	if (size < 0)
		return error_sys(err, "cannot read %s", part->name);
	end = MIN(first + size / DB_UNIT, part->count);
	for (db_id id = first; id < end; id++) {
		const struct db_counter *now = &chunk[id - first];

		if ((uint32_t)now->count != watch->low_counts.items[id] &&
		    part->types[id] == HIDDEN && take_growth(watch, id, now))
			return error_nomem(err);
	}
	return 0;
}

/* An earlier release wrote no stamps, and a writer that was killed may have owed one. Stamps that
 * have just been left behind by the file's growth are wrong, but the next reading then takes all.
 */
static void read_stamps(struct db_watch *watch)
{
	struct stamps spare = watch->earlier_stamps, *stamps = &watch->stamps;
	struct db_header header;
	struct error ignored;
	size_t size;

	watch->earlier_stamps = *stamps;
	*stamps = spare;
	stamps->table = 0;
	if (!watch->is_written || db_header_read(watch->fd, watch->part->name, &header, &ignored) ||
	    header.table > DB_MAX_UNITS)
		return;
	if (vec_reserve(&stamps->blocks, header.table / DB_BLOCK_UNITS))
		return;
	stamps->blocks.count = header.table / DB_BLOCK_UNITS;
	size = stamps->blocks.count * sizeof(uint32_t);
	if (pread(watch->fd, stamps->blocks.items, size, db_stamps_offset(header.table)) ==
	    (ssize_t)size)
		stamps->table = header.table;
}

static bool may_have_changed(const struct db_watch *watch, size_t block)
{
	const struct stamps *now = &watch->stamps, *earlier = &watch->earlier_stamps;

	if (!now->table || now->table != earlier->table || block >= now->blocks.count)
		return true;
	return now->blocks.items[block] != earlier->blocks.items[block];
}

static int compare_counters(struct db_watch *watch, struct error *err)
{
	size_t blocks = howmany(watch->part->count, DB_BLOCK_UNITS);
	int ret = 0;

	read_stamps(watch);
	for (size_t block = 0; !ret && block < blocks;) {
		size_t run = 0;

		while (run < CHUNK_BLOCKS && block + run < blocks &&
		       may_have_changed(watch, block + run))
			run++;
		if (run)
			ret = compare_blocks(watch, block, run, err);
		block += MAX(run, 1);
	}
	if (ret)
		watch->stamps.table = 0;
	return ret;
}

int db_watch_read(struct db_watch *watch, const struct db_part **news, struct error *err)
{
	int ret = 0;

	watch->is_written = db_watch_is_written(watch);
	if (watch->has_read) {
		if (hide_counters(watch))
			return error_nomem(err);
		ret = compare_counters(watch, err);
	}
	watch->has_read = true;
	if (!ret)
		ret = db_part_extend(watch->part, watch->fd, err);
	*news = watch->part;
	return ret;
}

bool db_watch_is_written(const struct db_watch *watch)
{
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };

	return !fcntl(watch->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool db_watch_is_over(const struct db_watch *watch)
{
	return watch->has_read && !watch->is_written;
}
