/* Parts and kept binaries have names of their own, so merging is copying. */
#include "libdb/combine.h"

#include <string.h>
#include <sys/sendfile.h>

#include "libutil/file.h"
#include "libutil/text.h"

#define CHUNK (1 << 30)

struct copying {
	int to;
	bool of_parts;
	size_t seen;
	size_t copied;
};

static int copy_entry(int dir, const char *name, void *ctx, struct error *err)
{
	AUTO_FREE char *hidden = text_format("%s.%08x", name, arc4random());
	struct copying *copying = ctx;
	AUTO_CLOSE int in = -1;
	AUTO_CLOSE int out = -1;
	struct stat status, known;
	ssize_t sent = -1;

	if (copying->of_parts ? !text_ends_with(name, DB_PART_SUFFIX) : !!strchr(name, '.'))
		return 0;
	in = hidden ? file_open_regular(dir, name, 0, err) : error_nomem(err);
	if (in < 0 || fstat(in, &status))
		return in < 0 ? in : error_sys(err, "cannot read %s", name);
	copying->seen++;
	/* A part may have grown since it was last copied. */
	if (fstatat(copying->to, name, &known, 0))
		copying->copied++;
	else if (!copying->of_parts && known.st_size >= status.st_size)
		return 0;
	out = openat(copying->to, hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		     status.st_mode & 0004 ? 0644 : 0600);
	while (out >= 0 && (sent = sendfile(out, in, NULL, CHUNK)) > 0)
		;
	if (!sent && !renameat(copying->to, hidden, copying->to, name))
		return 0;
	sent = error_sys(err, "cannot copy %s", name);
	unlinkat(copying->to, hidden, 0);
	return sent;
}

int db_recording_add_folder(const struct db_recording *recording, const char *from, size_t *parts,
			    struct error *err)
{
	struct copying samples = { .to = recording->session, .of_parts = true };
	struct copying kept = { .to = recording->binaries };
	AUTO_FREE char *current = text_format("%s/" DB_SAMPLES "/" DB_CURRENT, from);
	bool is_session = current && access(current, F_OK);
	AUTO_FREE char *binaries =
		text_format("%s%s/" DB_BINARIES, from, is_session ? "/../.." : "");
	int ret;

	if (!current || !binaries)
		return error_nomem(err);
	ret = file_for_each(AT_FDCWD, is_session ? from : current, copy_entry, &samples, err);
	if (!ret && !samples.seen) {
		error_format(err, 0, "%s holds no sample files", from);
		error_remedy(
			err,
			"Name the folder that was given as --session-dir, or one session under its samples/.");
		return -ENODATA;
	}
	*parts += samples.copied;
	return ret || access(binaries, F_OK) ?
		       ret :
		       file_for_each(AT_FDCWD, binaries, copy_entry, &kept, err);
}
