/* Chooses between two kept copies of one name. Most are named by a hash of their contents, which
 * tells the sound one from the damaged. Version 1 named them by build ID alone, and so may give one
 * name to two sound files.
 */
#include "libdb/pack/kept.h"

#include <string.h>

#include "libdb/session.h"
#include "libimage/digest.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct copy {
	int fd;
	struct image_identity identity; /* zero if it is no ELF file */
	bool is_proven; /* its name is a hash of all of it */
};

static struct copy examine(int fd, const char *name)
{
	char true_name[IMAGE_COPY_NAME_SIZE];
	int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	struct copy copy = { .fd = fd };
	struct error ignored;
	struct image *image;

	if (own < 0 || image_open_fd(&image, own, name, &ignored))
		return copy;
	if (!image_identity_read(image, &copy.identity, &ignored))
		copy.is_proven = !strcmp(image_copy_name(true_name, &copy.identity), name);
	image_close(image);
	return copy;
}

/* One may be the other, stripped. Of two debug files, either is checked before it is used. */
static bool give_other_names(const struct copy *a, const struct copy *b, const char *name)
{
	const struct image_digest *x = &a->identity.digest, *y = &b->identity.digest;

	if (strchr(name, '/'))
		return false;
	return x->code != y->code || (x->symbols && y->symbols && x->symbols != y->symbols);
}

static int settle_clash(const struct copy *arriving, const struct copy *present, const char *name,
			bool has_parts, enum db_kept_fate *fate, struct error *err)
{
	if (present->is_proven) {
		*fate = DB_KEPT_DROP;
	} else if (arriving->is_proven) {
		*fate = DB_KEPT_SHARE;
	} else if (!has_parts) {
		*fate = DB_KEPT_APART;
	} else if (!give_other_names(arriving, present, name)) {
		bool is_larger = lseek(arriving->fd, 0, SEEK_END) > lseek(present->fd, 0, SEEK_END);

		*fate = is_larger ? DB_KEPT_APART : DB_KEPT_DROP;
	} else {
		error_format(
			err, 0,
			"one session cannot hold two binaries that are known only by the build "
			"ID %s",
			name);
		error_remedy(err, "Import each recording as a session of its own, or record again "
				  "with this release, which tells such binaries apart.");
		return -EEXIST;
	}
	return 0;
}

/* The copy that the session's reports would find now, or a negative errno. */
static int open_present(const struct db_kept_target *target, const char *name)
{
	AUTO_FREE char *own_name = text_format(DB_BINARIES "/%s", name);
	struct error ignored;
	int fd = -ENOENT;

	if (own_name && target->session >= 0)
		fd = file_open_regular(target->session, own_name, O_NOFOLLOW, &ignored);
	if (fd < 0)
		fd = file_open_regular(target->binaries, name, O_NOFOLLOW, &ignored);
	return fd;
}

int db_kept_decide(int from, const char *name, const struct db_kept_target *target,
		   enum db_kept_fate *fate, struct error *err)
{
	AUTO_CLOSE int present_fd = open_present(target, name);
	AUTO_CLOSE int arriving_fd = -1;
	struct copy arriving, present;

	if (present_fd < 0) {
		*fate = present_fd == -ENOENT ? DB_KEPT_SHARE : DB_KEPT_APART;
		return 0;
	}
	arriving_fd = file_open_regular(from, name, 0, err);
	if (arriving_fd < 0)
		return arriving_fd;
	if (file_has_same_bytes(arriving_fd, present_fd)) {
		*fate = DB_KEPT_DROP;
		return 0;
	}
	arriving = examine(arriving_fd, name);
	present = examine(present_fd, name);
	return settle_clash(&arriving, &present, name, target->has_parts, fate, err);
}
