/* What to say of a name that is no event. */
#include <ctype.h>

#include "events/provider.h"

#define SUGGESTIONS 4

struct suggestions {
	const char *typed;
	size_t count;
	struct {
		size_t distance;
		char name[EVENT_NAME_SIZE];
	} best[SUGGESTIONS + 1];
};

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[EVENT_NAME_SIZE], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = fold(*a) == fold(b[j - 1]) ? diagonal : diagonal + 1;

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static int consider(const struct event_info *info, void *ctx, struct error *err)
{
	struct suggestions *found = ctx;
	size_t length = strlen(found->typed), at = found->count;
	size_t distance = edit_distance(found->typed, info->name);
	bool is_near = distance <= MAX(2, length / 3);
	bool is_part = length >= 3 && strcasestr(info->name, found->typed);

	if (!is_near && !is_part)
		return 0;
	for (; at && found->best[at - 1].distance > distance; at--)
		found->best[at] = found->best[at - 1];
	found->best[at].distance = distance;
	memcpy(found->best[at].name, info->name, EVENT_NAME_SIZE);
	found->count = MIN(found->count + 1, SUGGESTIONS);
	return 0;
}

static const char *advice_for(const struct event_catalog *catalog, const char *name)
{
	if (!catalog->has_pmu)
		return " This machine has no PMU; cpu-clock works without one.";
	if (catalog->has_ibs && !strncasecmp(name, "mem-", 4))
		return " On AMD, ibs_op// samples loads and stores with their addresses.";
	if (strpbrk(name, "_.") && !strchr(name, '/'))
		return " For a CPU that libpfm4 does not know, install perf or set OPSCOPE_EVENTS_DIR: see ophelp(1).";
	return "";
}

int event_catalog_unknown(struct event_catalog *catalog, const char *name, struct error *err)
{
	struct suggestions found = { .typed = name };
	char nearest[SUGGESTIONS * (EVENT_NAME_SIZE + 2) + 16] = "", *end = nearest;
	bool has_pmu = catalog->has_pmu;

	/* A misspelt hardware event deserves its right name even where it cannot be used. */
	catalog->has_pmu = true;
	event_catalog_for_each(catalog, consider, &found, err);
	catalog->has_pmu = has_pmu;
	for (size_t i = 0; i < found.count; i++) {
		end = stpcpy(end, i ? ", " : "Nearest: ");
		end = stpcpy(end, found.best[i].name);
	}
	if (found.count)
		stpcpy(end, ". ");
	error_format(err, 0, "unknown event \"%s\"", name);
	error_remedy(err, "%s`ophelp` lists the events.%s", nearest, advice_for(catalog, name));
	return -ENOENT;
}
