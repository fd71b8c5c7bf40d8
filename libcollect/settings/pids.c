/* A process goes by its own name, that of its executable or script, and the first word of its
 * command line.
 */
#include "libcollect/settings/pids.h"

#include <limits.h>
#include <sys/stat.h>

#include "libcollect/task/mapped_file.h"
#include "libutil/proc.h"
#include "libutil/text.h"

static bool is_path_of(const char *path, const char *name)
{
	return path && (!strcmp(path, name) || !strcmp(basename(path), name));
}

/* An upgrade may have replaced the file since. */
static bool runs_program(uint32_t pid, const char *name)
{
	char link[40], program[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%u/exe", pid);
	if (readlink(link, program, sizeof(program) - 1) <= 0)
		return false;
	if (text_ends_with(program, MAPPED_DELETED))
		program[strlen(program) - strlen(MAPPED_DELETED)] = '\0';
	return is_path_of(program, name);
}

static bool is_named(uint32_t pid, const char *name)
{
	AUTO_FREE char *own = proc_read_name(pid);
	AUTO_FREE char *command = NULL;
	size_t size = 0;

	if (!own)
		return false;
	if (!strcmp(own, name) || runs_program(pid, name))
		return true;
	command = proc_read(pid, "cmdline", &size);
	if (is_path_of(command, name))
		return true;
	/* A script's process has the start of the script's name, and its whole path as an argument. */
	if (!command || strncmp(own, basename(name), PROC_NAME_LENGTH) != 0)
		return false;
	for (size_t at = 0; at < size; at += strlen(command + at) + 1)
		if (is_path_of(command + at, name))
			return true;
	return false;
}

static bool is_callers(uint32_t pid)
{
	struct stat status;
	char path[40];

	snprintf(path, sizeof(path), "/proc/%u", pid);
	return !geteuid() || (!stat(path, &status) && status.st_uid == geteuid());
}

static int refuse(const char *name, bool has_others, struct error *err)
{
	if (has_others) {
		error_format(err, 0, "every process named %s is another user's", name);
		error_remedy(err, "Run as that user, or as root.");
		return -EPERM;
	}
	error_format(err, 0, "no process is named %s", name);
	error_remedy(err, "Give a number, or a whole name as `ps -e` shows it.");
	return -ESRCH;
}

static int find_named(const char *name, struct id_list *found, struct error *err)
{
	struct id_list all = { 0 };
	bool has_others = false;
	int ret = proc_list_processes(&all, err);

	vec_for_each(pid, &all) {
		if (ret || *pid == (uint32_t)getpid() || !is_named(*pid, name) ||
		    !proc_is_alive(*pid))
			continue;
		if (!is_callers(*pid))
			has_others = true;
		else if (vec_push(found, *pid))
			ret = error_nomem(err);
	}
	vec_free(&all);
	id_list_tidy(found);
	if (!ret && !found->count)
		return refuse(name, has_others, err);
	return ret;
}

/* A server's workers come with it as its descendants, and may end before they are attached to. */
static int put_named(FILE *out, const char *name, struct error *err)
{
	struct id_list found = { 0 };
	const char *separator = "";
	int ret = find_named(name, &found, err);

	vec_for_each(pid, &found) {
		if (id_list_has(&found, proc_stat(*pid, PROC_STAT_PARENT)))
			continue;
		fprintf(out, "%s%u", separator, *pid);
		separator = ",";
	}
	vec_free(&found);
	return ret;
}

/* /proc answers to a thread's number too, but records and samples carry its process's. */
static void put_numbers(FILE *out, const char *text)
{
	char *end;
	unsigned long id = strtoul(text, &end, 10);
	uint32_t pid = *end || id > UINT32_MAX ? 0 : proc_of_thread(id);

	if (pid)
		fprintf(out, "%u", pid);
	else
		fputs(text, out);
}

int pids_resolve_names(const char *text, char **out, struct error *err)
{
	AUTO_FREE char *copy = strdup(text);
	char *rest = copy;
	size_t size;
	FILE *list = copy ? open_memstream(out, &size) : NULL;
	int ret = 0;

	if (!list)
		return error_nomem(err);
	while (!ret && rest) {
		char *item = text_trim(strsep(&rest, ","));

		if (item[strspn(item, "0123456789- \t\r\n")])
			ret = put_named(list, item, err);
		else
			put_numbers(list, item);
		if (rest)
			fputc(',', list);
	}
	if (fclose(list) && !ret)
		ret = error_nomem(err);
	return ret;
}
