/* Looks a name up among the providers, lists their events, and suggests names. */
#include <ctype.h>
#include <stdio.h>

#include "events/provider.h"
#include "libutil/intern.h"

#if defined(__x86_64__) || defined(__i386__)
#define HOST_FAMILY "x86"
#elif defined(__aarch64__) || defined(__arm__)
#define HOST_FAMILY "arm"
#elif defined(__powerpc__)
#define HOST_FAMILY "power"
#else
#define HOST_FAMILY "other"
#endif

#define NAME_SIZE sizeof(((struct event_info *)0)->name)
#define SUGGESTIONS 4

/* In order of precedence. The vendor's table comes before sysfs since it has descriptions, and
 * before the aliases since it has unit masks.
 */
static const struct event_provider *const providers[] = {
	&event_provider_generic, &event_provider_raw,	&event_provider_tracepoint,
	&event_provider_vendor,	 &event_provider_sysfs, &event_provider_alias,
};

struct event_listing {
	struct event_catalog *catalog;
	const struct event_provider *provider;
	struct intern seen; /* names, in lower case */
	event_info_fn visit;
	void *ctx;
};

int event_catalog_open(struct event_catalog **out, const struct event_machine *machine,
		       struct error *err)
{
	struct event_catalog *catalog = calloc(1, sizeof(*catalog));
	int ret;

	if (!catalog)
		return error_nomem(err);
	catalog->pmu_dir = machine->pmu_dir ?: "/sys/bus/event_source/devices";
	catalog->tracepoint_dir = machine->tracepoint_dir ?: "/sys/kernel/tracing/events";
	snprintf(catalog->family, sizeof(catalog->family), HOST_FAMILY);
	ret = machine->cpu_type ? event_cpu_choose(catalog, machine->cpu_type, err) :
				  event_pmus_read(catalog, err);
	if (ret) {
		event_catalog_close(catalog);
		return ret;
	}
	*out = catalog;
	return 0;
}

void event_catalog_close(struct event_catalog *catalog)
{
	if (!catalog)
		return;
	event_vendor_free(catalog->vendor);
	event_pmus_free(catalog);
	free(catalog);
}

bool event_catalog_has_pmu(const struct event_catalog *catalog)
{
	return catalog->has_pmu;
}

bool event_catalog_has_vendor_events(struct event_catalog *catalog)
{
	const char *name, *description;

	return event_vendor_table(catalog, &name, &description);
}

void event_info_set_hardware(struct event_info *info)
{
	/* Events that come about once a cycle need a longer period than the others. */
	static const char *const frequent[] = { "CYC",		"CLK",	"INST_",
						"INSTRUCTIONS", "UOPS", "SLOT" };

	info->is_hardware = true;
	info->min_count = 500;
	info->usual_count = 100003;
	for (size_t i = 0; i < ARRAY_SIZE(frequent); i++) {
		if (strcasestr(info->name, frequent[i])) {
			info->min_count = 6000;
			info->usual_count = 2000003;
		}
	}
}

int event_catalog_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		       const struct event_provider **provider, struct error *err)
{
	if (strlen(name) >= NAME_SIZE)
		return error_set(err, ENAMETOOLONG, "an event's name may have at most %zu bytes",
				 NAME_SIZE - 1);
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++) {
		int ret;

		memset(info, 0, sizeof(*info));
		*provider = providers[i];
		ret = providers[i]->find(catalog, name, info, err);
		if (ret)
			vec_free(&info->masks);
		if (ret != -ENOENT)
			return ret;
	}
	return -ENOENT;
}

int event_catalog_describe(struct event_catalog *catalog, const char *name, event_info_fn visit,
			   void *ctx, struct error *err)
{
	const struct event_provider *provider;
	struct event_info info;
	int ret = event_catalog_find(catalog, name, &info, &provider, err);

	if (ret)
		return ret == -ENOENT ? event_catalog_unknown(catalog, name, err) : ret;
	ret = visit(&info, ctx, err);
	vec_free(&info.masks);
	return ret;
}

int event_listing_add(struct event_listing *listing, const char *name, struct error *err)
{
	struct event_info info = { 0 };
	size_t length = strnlen(name, NAME_SIZE - 1);
	char key[NAME_SIZE];
	uint32_t index;
	int ret;

	for (size_t i = 0; i < length; i++)
		key[i] = (char)tolower((unsigned char)name[i]);
	ret = intern_add(&listing->seen, key, length, &index);
	if (ret <= 0)
		return ret ? error_nomem(err) : 0;
	/* An event that cannot be used is left out. */
	ret = listing->provider->find(listing->catalog, name, &info, err);
	if (!ret && (!info.is_hardware || listing->catalog->has_pmu))
		ret = listing->visit(&info, listing->ctx, err);
	else if (ret != -ENOMEM)
		ret = 0;
	vec_free(&info.masks);
	return ret;
}

int event_catalog_for_each(struct event_catalog *catalog, event_info_fn visit, void *ctx,
			   struct error *err)
{
	/* Earlier ones hide later ones' names as in a look-up; the many tracepoints go last. */
	static const struct event_provider *const listed[] = {
		&event_provider_generic, &event_provider_vendor,     &event_provider_sysfs,
		&event_provider_alias,	 &event_provider_tracepoint,
	};
	struct event_listing listing = { .catalog = catalog, .visit = visit, .ctx = ctx };
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(listed) && !ret; i++) {
		listing.provider = listed[i];
		ret = listed[i]->list(catalog, &listing, err);
	}
	intern_free(&listing.seen);
	return ret;
}

struct suggestions {
	const char *typed;
	size_t count;
	struct {
		size_t distance;
		char name[NAME_SIZE];
	} best[SUGGESTIONS + 1];
};

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t row[NAME_SIZE], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + (fold(*a) != fold(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

static int consider(const struct event_info *info, void *ctx, struct error *err)
{
	struct suggestions *found = ctx;
	size_t length = strlen(found->typed), limit = MAX(2, length / 3), at = found->count;
	size_t distance = edit_distance(found->typed, info->name);

	if (distance > limit && (length < 3 || !strcasestr(info->name, found->typed)))
		return 0;
	for (; at && found->best[at - 1].distance > distance; at--)
		found->best[at] = found->best[at - 1];
	found->best[at].distance = distance;
	memcpy(found->best[at].name, info->name, NAME_SIZE);
	found->count = MIN(found->count + 1, SUGGESTIONS);
	return 0;
}

int event_catalog_unknown(struct event_catalog *catalog, const char *name, struct error *err)
{
	struct suggestions found = { .typed = name };
	char names[SUGGESTIONS * (NAME_SIZE + 2)] = "", *end = names;
	bool has_pmu = catalog->has_pmu;

	/* A misspelt hardware event deserves its right name even where it cannot be used. */
	catalog->has_pmu = true;
	event_catalog_for_each(catalog, consider, &found, err);
	catalog->has_pmu = has_pmu;
	for (size_t i = 0; i < found.count; i++)
		end = stpcpy(stpcpy(end, i ? ", " : ""), found.best[i].name);
	error_format(err, 0, "unknown event \"%s\"", name);
	error_remedy(err, "%s%s%s`ophelp` lists the events.%s", found.count ? "Nearest: " : "",
		     names, found.count ? ". " : "",
		     has_pmu ? "" : " This machine has no PMU; cpu-clock works without one.");
	return -ENOENT;
}
