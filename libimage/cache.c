/* Keeps identities in a file of a fixed number of slots. Each has a checksum, so it needs no lock. */
#include "libimage/cache.h"

#include <string.h>
#include <xxhash.h>

#include "libutil/file.h"
#include "libutil/text.h"

#define CACHE_FILE ".identities-1"
/* Raise it to void what earlier releases have put there. */
#define GENERATION 1
#define SLOTS 8192
/* Smaller files are read in a fraction of a millisecond. */
#define MIN_SIZE (512 << 10)
/* How coarse a file's times may be: a scheduler tick, or whole seconds on some file systems. */
#define TICK_NS (20 * NS_PER_MS)
#define WHOLE_SECONDS_NS (2 * NS_PER_SEC)

struct slot {
	struct image_identity identity;
	uint64_t check; /* of the identity, seeded with the file's stamp */
};

uint64_t image_cache_stamp(const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev, status->st_ino, status->st_size,
				   timespec_ns(status->st_mtim), timespec_ns(status->st_ctim) };

	return XXH3_64bits(facts, sizeof(facts));
}

static off_t slot_offset(const struct stat *status)
{
	const uint64_t facts[] = { status->st_dev, status->st_ino };

	return XXH3_64bits(facts, sizeof(facts)) % SLOTS * sizeof(struct slot);
}

static uint64_t check_of(const struct slot *slot, const struct stat *status)
{
	return XXH3_64bits_withSeed(&slot->identity, sizeof(slot->identity),
				    image_cache_stamp(status) + GENERATION);
}

/* A descriptor, or a negative number if there is no cache for such a file. */
static int open_cache(const char *dir, const struct stat *status, bool for_writing)
{
	AUTO_FREE char *path = NULL;
	struct error ignored;

	if (!dir || status->st_size < MIN_SIZE || !status->st_nlink)
		return -1;
	path = text_format("%s/" CACHE_FILE, dir);
	if (!path)
		return -1;
	if (!for_writing)
		return file_open_regular(AT_FDCWD, path, O_NOFOLLOW, &ignored);
	if (file_make_dirs(dir, 0700, &ignored))
		return -1;
	return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
}

static bool look_up(int cache, const struct stat *status, struct image_identity *identity)
{
	struct slot slot;

	if (pread(cache, &slot, sizeof(slot), slot_offset(status)) != sizeof(slot) ||
	    slot.check != check_of(&slot, status) || slot.identity.id.size > IMAGE_ID_MAX_SIZE)
		return false;
	*identity = slot.identity;
	return true;
}

static void remember(int cache, const struct stat *status, const struct image_identity *identity)
{
	struct slot slot;

	memcpy(&slot.identity, identity, sizeof(slot.identity));
	slot.check = check_of(&slot, status);
	/* Should this fail, the next run reads the file again. */
	(void)!pwrite(cache, &slot, sizeof(slot), slot_offset(status));
}

/* Whether a write from now on is sure to change the file's times. */
static bool has_settled(const struct stat *status)
{
	uint64_t grain = status->st_ctim.tv_nsec ? TICK_NS : WHOLE_SECONDS_NS;

	return timespec_ns(status->st_ctim) + grain < clock_ns(CLOCK_REALTIME);
}

static int refuse_written(const struct image *image, struct error *err)
{
	return error_set(err, ESTALE, "%s was overwritten meanwhile", image_path(image));
}

int image_cache_read(const char *dir, const struct image *image, struct image_identity *identity,
		     struct error *err)
{
	AUTO_CLOSE int cache = -1;
	struct stat status;
	bool is_settled;
	int ret;

	if (fstat(image_fd(image), &status) || image_was_written(image))
		return refuse_written(image, err);
	cache = open_cache(dir, &status, true);
	if (cache >= 0 && look_up(cache, &status, identity))
		return 0;
	is_settled = has_settled(&status);
	ret = image_identity_read(image, identity, err);
	if (ret)
		return ret;
	if (image_was_written(image))
		return refuse_written(image, err);
	if (cache >= 0 && is_settled)
		remember(cache, &status, identity);
	return 0;
}

bool image_cache_find(const char *dir, const struct image *image, struct image_identity *identity)
{
	AUTO_CLOSE int cache = open_cache(dir, image_status(image), false);

	return cache >= 0 && look_up(cache, image_status(image), identity);
}

void image_cache_note(const char *dir, int fd, const struct image_identity *identity)
{
	AUTO_CLOSE int cache = -1;
	struct stat status;

	if (fstat(fd, &status))
		return;
	cache = open_cache(dir, &status, true);
	if (cache >= 0)
		remember(cache, &status, identity);
}
