/* Tracepoints, named SYSTEM:NAME. Their number is all we need, and tracefs has it in a file. */
#include <glob.h>
#include <stdio.h>

#include "events/provider.h"
#include "libutil/file.h"

struct search {
	const char *wanted;
	char found[NAME_MAX + 1];
};

static int match_entry(int dir, const char *name, void *ctx, struct error *err)
{
	struct search *search = ctx;

	if (!strcasecmp(name, search->wanted))
		snprintf(search->found, sizeof(search->found), "%s", name);
	return 0;
}

/* Appends to @path its entry that is called @name in any letter case. */
static bool descend(char path[PATH_MAX], const char *name)
{
	struct search search = { .wanted = name };
	size_t length = strlen(path);
	struct error ignored;

	snprintf(path + length, PATH_MAX - length, "/%s", name);
	if (!access(path, F_OK))
		return true;
	path[length] = '\0';
	file_for_each(AT_FDCWD, path, match_entry, &search, &ignored);
	snprintf(path + length, PATH_MAX - length, "/%s", search.found);
	return search.found[0];
}

/* From DIR/SYSTEM/NAME/id. */
static void name_from_path(const struct event_catalog *catalog, const char *path, char *name,
			   size_t size)
{
	const char *system = path + strlen(catalog->tracepoint_dir) + 1;
	const char *point = strchr(system, '/') + 1;

	snprintf(name, size, "%.*s:%.*s", (int)(point - system - 1), system,
		 (int)strcspn(point, "/"), point);
}

static int unreadable(const char *name, const char *path, struct error *err)
{
	error_format(err, errno, "cannot look up %s as a tracepoint in %s", name, path);
	error_remedy(
		err,
		"Tracepoints need a mounted tracefs (mount -t tracefs none /sys/kernel/tracing) that this user may read.");
	return -EACCES;
}

static int tracepoint_find(struct event_catalog *catalog, const char *name, struct event_info *info,
			   struct error *err)
{
	const char *colon = strchr(name, ':');
	char path[PATH_MAX], system[NAME_MAX + 1];
	long id;

	if (!colon || colon[1] == ':' || strpbrk(name, "/.") || catalog->is_foreign)
		return -ENOENT;
	if (access(catalog->tracepoint_dir, R_OK | X_OK))
		return unreadable(name, catalog->tracepoint_dir, err);
	snprintf(path, sizeof(path), "%s", catalog->tracepoint_dir);
	snprintf(system, sizeof(system), "%.*s", (int)(colon - name), name);
	if (!descend(path, system) || !descend(path, colon + 1) || !descend(path, "id"))
		return -ENOENT;
	id = file_read_long(path, -1);
	if (id < 0)
		return unreadable(name, path, err);
	name_from_path(catalog, path, info->name, sizeof(info->name));
	snprintf(info->description, sizeof(info->description), "Kernel tracepoint");
	info->code = id;
	info->min_count = 1;
	info->usual_count = 1;
	return 0;
}

static int tracepoint_encode(struct event_catalog *catalog, const char *name, const char *masks,
			     struct event *event, struct error *err)
{
	struct event_encoding encoding = { .type = PERF_TYPE_TRACEPOINT, .config = event->code };

	return event_add_encoding(event, encoding, NULL, err);
}

static int tracepoint_list(struct event_catalog *catalog, struct event_listing *listing,
			   struct error *err)
{
	char pattern[PATH_MAX], name[2 * NAME_MAX];
	glob_t paths = { 0 };
	int ret = 0;

	snprintf(pattern, sizeof(pattern), "%s/*/*/id", catalog->tracepoint_dir);
	if (!catalog->is_foreign)
		glob(pattern, 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc && !ret; i++) {
		name_from_path(catalog, paths.gl_pathv[i], name, sizeof(name));
		ret = event_listing_add(listing, name, err);
	}
	globfree(&paths);
	return ret;
}

const struct event_provider event_provider_tracepoint = {
	.find = tracepoint_find,
	.encode = tracepoint_encode,
	.list = tracepoint_list,
};
