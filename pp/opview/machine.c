/* Every command goes through sh, so that both machines are asked in the same way. */
#include "pp/opview/machine.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "libdb/pack/pack.h"
#include "libutil/file.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

#define SSH_FAILED 255
/* With these, ssh gives a silent link about five seconds. */
#define SSH_PATIENCE "-oConnectTimeout=5", "-oServerAliveInterval=1", "-oServerAliveCountMax=4"
/* The requests that waited behind a failed one get its answer, and do not each wait as long again. */
#define SAME_FAILURE_NS (500 * NS_PER_MS)

/* The scripts take users' text only as arguments. */
#define RUN_SCRIPT "PATH=${1:+$1:}$PATH; shift; exec \"$@\""
#define LIST_SCRIPT                                                                        \
	"cd \"$1\"/" DB_SAMPLES " 2>/dev/null || exit 0; last=; for s in *; do "           \
	"if [ -d \"$s\" ] && [ \"$s\" != " DB_CURRENT " ] && ! [ \"$last\" -nt \"$s\" ]; " \
	"then last=$s; fi; done; "                                                         \
	"for s in \"$last\" *; do if [ -d \"$s\" ]; then printf '%s\\0' \"$s\"; fi; done"
#define PACK_SCRIPT                                                                    \
	"t=$(mktemp -d) || exit; trap 'rm -rf \"$t\"' EXIT; trap exit HUP PIPE TERM; " \
	"oparchive --pack=\"$t/pack\" \"$@\" >&2 && cat \"$t/pack\""

static struct {
	pthread_mutex_t lock;
	pid_t child; /* or 0 */
	bool has_given_up;
} running = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Only the thread that runs commands uses this. */
static struct {
	uint64_t at;
	struct error error;
} lost_link;

void view_machine_give_up(void)
{
	pthread_mutex_lock(&running.lock);
	running.has_given_up = true;
	if (running.child)
		kill(running.child, SIGTERM);
	pthread_mutex_unlock(&running.lock);
}

static int run_child(const char *const *argv, const int streams[3], int *status, struct error *err)
{
	pid_t child = 0;
	siginfo_t ended;
	int ret;

	pthread_mutex_lock(&running.lock);
	if (running.has_given_up)
		ret = error_set(err, ECANCELED, "opview is ending");
	else
		ret = spawn_start(argv, streams, &child, err);
	running.child = ret ? 0 : child;
	pthread_mutex_unlock(&running.lock);
	if (ret)
		return ret;
	/* Its number stays its own until it is reaped, so no other process can get that signal. */
	TEMP_FAILURE_RETRY(waitid(P_PID, child, &ended, WEXITED | WNOWAIT));
	pthread_mutex_lock(&running.lock);
	running.child = 0;
	pthread_mutex_unlock(&running.lock);
	return spawn_finish(child, argv[0], status, err);
}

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
		ret = run_child((const char *[]){ "ssh", "-T", SSH_PATIENCE, "--", machine->remote,
						  line, NULL },
				streams, status, err);
	else
		ret = run_child((const char **)words.items, streams, status, err);
	pp_words_free(&words);
	return ret;
}

/* ssh has the last word, if it has any. What the command said until then is beside the point. */
static int explain_link(const struct view_machine *machine, const char *notes, struct error *err)
{
	const char *last = strrchr(notes, '\n');

	last = last ? last + 1 : notes;
	if (!*last || text_starts_with(last, "op"))
		last = "the connection was lost";
	error_format(err, 0, "cannot reach %s: %s", machine->remote, last);
	error_remedy(err, "Check that `ssh %s true` works.", machine->remote);
	lost_link.at = clock_ns(CLOCK_MONOTONIC);
	lost_link.error = *err;
	return -EHOSTUNREACH;
}

/* Our commands print a message, and under it a remedy that is indented. */
static int explain(const struct view_machine *machine, const char *command, int status, char *notes,
		   struct error *err)
{
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
	char *remedy;

	notes = text_trim(notes);
	if (machine->remote && code == SSH_FAILED)
		return explain_link(machine, notes, err);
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
	if (machine->remote && code == SPAWN_NOT_FOUND)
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
	if (lost_link.at && clock_ns(CLOCK_MONOTONIC) - lost_link.at < SAME_FAILURE_NS) {
		*err = lost_link.error;
		return -EHOSTUNREACH;
	}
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
