/* Records are only appended, so each is read and verified once. Counters change in place, so the
 * file's are compared with the values that they had last time.
 */
#include "libdb/watch.h"

#include "libdb/layout.h"
#include "libutil/file.h"
#include "libutil/vec.h"

#define CHUNK_UNITS 2048

struct seen {
	db_id id;
	uint64_t count;
	uint64_t weight;
};

struct db_watch {
	int fd;
	struct db_part *part;
	db_id first_unseen;
	VEC(struct seen) counters; /* by id */
};

int db_watch_open(struct db_watch **out, const char *path, unsigned int flags, struct error *err)
{
	struct db_watch *watch = calloc(1, sizeof(*watch));
	int ret;

	if (!watch)
		return error_nomem(err);
	watch->fd = file_open_regular(AT_FDCWD, path, 0, err);
	ret = watch->fd < 0 ? watch->fd : db_part_open(&watch->part, path, flags, err);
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
	vec_free(&watch->counters);
	free(watch);
}

static bool is_sum(enum db_type type)
{
	return type != DB_WAIT_PEAK && type != DB_WAIT_CARRY;
}

/* A counter that is caught in the middle of a change keeps its growth for the next time. */
static void take_growth(struct db_part *part, struct seen *seen, const struct db_counter *now)
{
	struct db_counter *own = (struct db_counter *)db_head_at(part->units, seen->id);

	if (!is_sum(own->head.type) || now->head.units != 1 || now->weight < seen->weight ||
	    now->head.check != db_record_check(&now->head, seen->id))
		return;
	own->count = now->count - seen->count;
	own->weight = now->weight - seen->weight;
	seen->count = now->count;
	seen->weight = now->weight;
	part->types[seen->id] = own->head.type;
}

static int compare_counters(struct db_watch *watch, struct error *err)
{
	struct db_counter chunk[CHUNK_UNITS];
	db_id first = 0, end = 0;

	vec_for_each(seen, &watch->counters) {
		watch->part->types[seen->id] = 0;
		if (seen->id >= end) {
			ssize_t size =
				pread(watch->fd, chunk, sizeof(chunk), (off_t)seen->id * DB_UNIT);

			if (size < 0)
				return error_sys(err, "cannot read %s", watch->part->name);
			first = seen->id;
			end = first + size / DB_UNIT;
		}
		if (seen->id < end && chunk[seen->id - first].count > seen->count)
			take_growth(watch->part, seen, &chunk[seen->id - first]);
	}
	return 0;
}

static int remember_new_counters(struct db_watch *watch, struct error *err)
{
	const struct db_part *part = watch->part;

	for (; watch->first_unseen < part->count; watch->first_unseen++) {
		db_id id = watch->first_unseen;
		const struct db_counter *counter = db_part_get(part, counter, id);

		if (part->types[id] >= DB_TYPE_END || !db_layouts[part->types[id]].is_counter)
			continue;
		if (vec_push(&watch->counters, (struct seen){ .id = id,
							      .count = counter->count,
							      .weight = counter->weight }))
			return error_nomem(err);
	}
	return 0;
}

int db_watch_read(struct db_watch *watch, const struct db_part **news, struct error *err)
{
	int ret = compare_counters(watch, err);

	if (!ret)
		ret = db_part_extend(watch->part, watch->fd, err);
	if (!ret)
		ret = remember_new_counters(watch, err);
	*news = watch->part;
	return ret;
}

bool db_watch_is_written(const struct db_watch *watch)
{
	struct flock lock = { .l_type = F_RDLCK, .l_whence = SEEK_SET };

	return !fcntl(watch->fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}
