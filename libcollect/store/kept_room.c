/* Accounts for the size of the folder of kept copies. Other recordings may add to it meanwhile, so
 * it is listed again whenever this one has added a fair share of it, which keeps the cost linear.
 */
#include "libcollect/store/kept_room.h"

#include <sys/statvfs.h>

#include "libimage/digest.h"
#include "libutil/file.h"

/* Samples matter more than copies, so these leave that much of the disk free. */
#define DISK_RESERVE (32 << 20)
/* The share of the limit, or of the number of copies, after which the folder is listed again. */
#define RELIST_DIVISOR 16

struct kept_copy {
	char name[IMAGE_COPY_NAME_SIZE + 16];
	uint64_t size;
	uint64_t used;
};

static int list_copy(int dir, const char *name, void *ctx, struct error *err)
{
	struct kept_room *room = ctx;
	struct kept_copy copy = { 0 };
	struct stat status;

	if (*name == '.' || strlen(name) >= sizeof(copy.name) ||
	    strspn(name, "0123456789abcdef") < strcspn(name, ".-") ||
	    fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return 0;
	memcpy(copy.name, name, strlen(name));
	copy.size = status.st_size;
	copy.used = timespec_ns(status.st_mtim);
	room->total += copy.size;
	return vec_push(&room->listed, copy) ? error_nomem(err) : 0;
}

static int compare_newest_first(const void *a, const void *b)
{
	return COMPARE(((const struct kept_copy *)b)->used, ((const struct kept_copy *)a)->used);
}

static int list_folder(struct kept_room *room, struct error *err)
{
	int ret;

	room->listed.count = 0;
	room->total = room->added_bytes = room->added_files = 0;
	ret = file_for_each(room->dir, ".", list_copy, room, err);
	vec_sort(&room->listed, compare_newest_first);
	room->is_listed = !ret;
	return ret;
}

static bool is_listing_due(const struct kept_room *room)
{
	return !room->is_listed || room->added_bytes > room->limit / RELIST_DIVISOR ||
	       room->added_files > room->listed.count / RELIST_DIVISOR;
}

/* Spares a copy that was used after the listing, unless @is_fresh says that that was just now. */
static void delete_oldest(struct kept_room *room, uint64_t wanted, bool is_fresh)
{
	while (room->total + wanted > room->limit && room->listed.count) {
		const struct kept_copy *copy = &room->listed.items[--room->listed.count];
		struct stat status;

		if (!is_fresh && !fstatat(room->dir, copy->name, &status, AT_SYMLINK_NOFOLLOW) &&
		    timespec_ns(status.st_mtim) != copy->used)
			continue;
		unlinkat(room->dir, copy->name, 0);
		room->total -= copy->size;
	}
}

int kept_room_reserve(struct kept_room *room, uint64_t size, struct error *err)
{
	struct statvfs disk;

	if (size > room->limit)
		return error_set(err, EFBIG, "it is larger than the limit of --keep-binaries");
	if (!is_listing_due(room))
		delete_oldest(room, size, false);
	if (is_listing_due(room) || room->total + size > room->limit) {
		int ret = list_folder(room, err);

		if (ret)
			return ret;
		delete_oldest(room, size, true);
	}
	if (!fstatvfs(room->dir, &disk) && disk.f_blocks &&
	    (uint64_t)disk.f_bavail * disk.f_frsize < size + DISK_RESERVE)
		return error_set(err, ENOSPC, "the disk is nearly full");
	room->total += size;
	room->added_bytes += size;
	room->added_files++;
	return 0;
}

void kept_room_free(struct kept_room *room)
{
	vec_free(&room->listed);
}
