/* Every command goes through sh, so that both machines are asked in the same way. */
#include "pp/opview/machine.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "libdb/pack/pack.h"
#include "libutil/file.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

#define SSH_FAILED 255

/* The scripts take users' text only as arguments. */
#define RUN_SCRIPT "PATH=${1:+$1:}$PATH; shift; exec \"$@\""
#define LIST_SCRIPT                                                    \
	"for s in \"$1\"/" DB_SAMPLES "/*; do if [ -d \"$s\" ]; then " \
	"printf '%s\\0' \"${s##*/}\"; fi; done"
#define PACK_SCRIPT                                                                    \
	"t=$(mktemp -d) || exit; trap 'rm -rf \"$t\"' EXIT; trap exit HUP PIPE TERM; " \
	"oparchive --pack=\"$t/pack\" \"$@\" >&2 && cat \"$t/pack\""

/* One line for the login shell on the other side. The caller frees it. */
static char *quote(const struct pp_words *words)
{
	size_t size = 1;
	char *line, *end;

	vec_for_each(word, words)
		size += 4 * strlen(*word) + 3;
	line = must_allocate(char, size);
	end = line;
	vec_for_each(word, words) {
		*end++ = '\'';
		for (const char *at = *word; *at; at++)
			end = *at == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, at, 1);
		end = stpcpy(end, "' ");
	}
	return line;
}

static int spawn_on(const struct view_machine *machine, const char *const *argv, int out, int notes,
		    int *status, struct error *err)
{
	const char *const shell[] = { "sh", "-c", RUN_SCRIPT, "sh", machine->bin_dir ?: "" };
	const int streams[] = { -1, out, notes };
	struct pp_words words = { 0 };
	AUTO_FREE char *line = NULL;
	int ret;

	for (size_t i = 0; i < ARRAY_SIZE(shell); i++)
		pp_words_add(&words, shell[i]);
	for (; *argv; argv++)
		pp_words_add(&words, *argv);
	line = quote(&words);
	if (machine->remote)
		ret = spawn_wait((const char *[]){ "ssh", "-T", "--", machine->remote, line, NULL },
				 streams, status, err);
	else
		ret = spawn_wait((const char **)words.items, streams, status, err);
	pp_words_free(&words);
	return ret;
}

/* Our commands print a message, and under it a remedy that is indented. */
static int explain(const struct view_machine *machine, const char *command, int status, char *notes,
		   struct error *err)
{
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	char *remedy;

	notes = text_trim(notes);
	remedy = strstr(notes, "\n  ");
	if (remedy)
		*remedy++ = '\0';
	for (char *end = strpbrk(notes, "\r\n"); end; end = strpbrk(end, "\r\n"))
		*end = ' ';
	if (*notes)
		error_format(err, 0, "%s", notes);
	else
		error_format(err, 0, "%s failed without a message", command);
	if (machine->remote)
		error_prefix(err, "%s", machine->remote);
	if (machine->remote && code == SSH_FAILED)
		error_remedy(err, "Check that `ssh %s true` works.", machine->remote);
	else if (machine->remote && code == SPAWN_NOT_FOUND)
		error_remedy(err, "Install opscope there, or name its folder with --remote-bin.");
	else if (remedy)
		error_remedy(err, "%s", text_trim(remedy));
	return -EIO;
}

static int run_into(const struct view_machine *machine, const char *const *argv, int out,
		    char **notes, struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("notes", MFD_CLOEXEC);
	int status = 0, ret;

	if (fd < 0)
		return error_sys(err, "cannot run %s", argv[0]);
	ret = spawn_on(machine, argv, out, fd, &status, err);
	if (!ret)
		ret = spawn_read_back(fd, notes, NULL, err);
	if (ret || !status)
		return ret;
	return explain(machine, argv[0], status, *notes, err);
}

int view_machine_run(const struct view_machine *machine, const char *const *argv,
		     struct view_output *output, struct error *err)
{
	AUTO_CLOSE int fd = memfd_create("output", MFD_CLOEXEC);
	int ret;

	*output = (struct view_output){ 0 };
	if (fd < 0)
		return error_sys(err, "cannot run %s", argv[0]);
	ret = run_into(machine, argv, fd, &output->notes, err);
	if (ret)
		return ret;
	return spawn_read_back(fd, &output->out, &output->size, err);
}

void view_output_free(struct view_output *output)
{
	free(output->out);
	free(output->notes);
}

int view_machine_list(const struct view_machine *machine, struct pp_words *names, struct error *err)
{
	const char *const argv[] = { "sh", "-c", LIST_SCRIPT, "sh", machine->session_dir, NULL };
	struct view_output output;
	int ret = view_machine_run(machine, argv, &output, err);

	for (size_t at = 0; !ret && at < output.size; at += strlen(output.out + at) + 1)
		pp_words_add(names, output.out + at);
	view_output_free(&output);
	return ret;
}

int view_machine_fetch(const struct view_machine *machine, const char *sessions, bool with_sources,
		       const char *dir, struct error *err)
{
	AUTO_FREE char *from = must(text_format("--session-dir=%s", machine->session_dir));
	AUTO_FREE char *spec = must(text_format("session:%s", sessions));
	AUTO_FREE char *pack = must(text_format("%s/.pack-XXXXXX", dir));
	const char *const argv[] = {
		"sh", "-c", PACK_SCRIPT, "sh", from, spec, with_sources ? "--sources" : NULL, NULL
	};
	AUTO_FREE char *notes = NULL;
	AUTO_CLOSE int fd = -1;
	int ret = file_make_dirs(dir, 0700, err);

	if (ret)
		return ret;
	fd = mkostemp(pack, O_CLOEXEC);
	if (fd < 0)
		return error_sys(err, "cannot create a file in %s", dir);
	ret = run_into(machine, argv, fd, &notes, err);
	if (!ret)
		ret = db_unpack(pack, dir, false, err);
	unlink(pack);
	return ret;
}
