/* Looks a name up among the providers, and lists their events. */
#include <ctype.h>
#include <stdio.h>

#include "events/provider.h"
#include "libutil/intern.h"
#include "libutil/text.h"

/* In order of precedence. Vendors' tables come before sysfs since they have descriptions, and
 * before the aliases since they have unit masks. perf is last since it takes a process.
 */
static const struct event_provider *const providers[] = {
	&event_provider_generic, &event_provider_raw,	 &event_provider_tracepoint,
	&event_provider_json,	 &event_provider_libpfm, &event_provider_sysfs,
	&event_provider_alias,	 &event_provider_perf,
};

/* Earlier ones hide later ones' names. perf's events show the masks that an alias lacks. */
static const struct event_provider *const listed_providers[] = {
	&event_provider_generic, &event_provider_raw,	     &event_provider_json,
	&event_provider_libpfm,	 &event_provider_sysfs,	     &event_provider_perf,
	&event_provider_alias,	 &event_provider_tracepoint,
};

struct event_listing {
	struct event_catalog *catalog;
	const struct event_provider *provider;
	struct intern seen; /* names, in lower case */
	event_info_fn visit;
	void *ctx;
};

/* SYSFS_PATH and PERF_CPUID are perf's variables, so that it and we see one machine. */
static void locate(struct event_catalog *catalog, const struct event_machine *machine)
{
	const char *sysfs = secure_getenv("SYSFS_PATH") ?: "/sys";
	const char *cpu_id = machine->cpu_id ?: secure_getenv("PERF_CPUID");

	snprintf(catalog->sysfs, sizeof(catalog->sysfs), "%s", sysfs);
	if (machine->pmu_dir)
		snprintf(catalog->pmu_dir, sizeof(catalog->pmu_dir), "%s", machine->pmu_dir);
	else
		snprintf(catalog->pmu_dir, sizeof(catalog->pmu_dir), "%s/bus/event_source/devices",
			 sysfs);
	if (cpu_id && !machine->cpu_type)
		snprintf(catalog->cpu_id, sizeof(catalog->cpu_id), "%s", cpu_id);
	catalog->tracepoint_dir = machine->tracepoint_dir ?: "/sys/kernel/tracing/events";
	catalog->json_dir = machine->json_dir ?: secure_getenv("OPSCOPE_EVENTS_DIR");
	if (catalog->json_dir && !*catalog->json_dir)
		catalog->json_dir = NULL;
}

int event_catalog_open(struct event_catalog **out, const struct event_machine *machine,
		       struct error *err)
{
	struct event_catalog *catalog = calloc(1, sizeof(*catalog));
	int ret;

	if (!catalog)
		return error_nomem(err);
	locate(catalog, machine);
	if (machine->cpu_type)
		ret = event_cpu_choose(catalog, machine->cpu_type, err);
	else
		ret = event_pmus_read(catalog, err);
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
	libpfm_free(catalog->libpfm);
	vendor_table_free(catalog->json_table);
	vendor_table_free(catalog->perf_table);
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

	return libpfm_describe_cpu(catalog, &name, &description) ||
	       vendor_tables_have_events(catalog);
}

void event_info_set_hardware(struct event_info *info)
{
	/* Events that come about once a cycle need a longer period than the others. */
	static const char *const frequent[] = { "CYC",		"CLK",	"INST_",
						"INSTRUCTIONS", "UOPS", "SLOT" };
	bool is_frequent = text_starts_with(info->name, "ibs_");

	for (size_t i = 0; i < ARRAY_SIZE(frequent); i++)
		if (strcasestr(info->name, frequent[i]))
			is_frequent = true;
	info->is_hardware = true;
	info->min_count = is_frequent ? 6000 : 500;
	info->usual_count = is_frequent ? 2000003 : 100003;
}

static int find_among(struct event_catalog *catalog, const struct event_provider *const *order,
		      size_t count, const char *name, struct event_lookup *found, struct error *err)
{
	int ret = -ENOENT;

	if (strlen(name) >= EVENT_NAME_SIZE)
		return error_set(err, ENAMETOOLONG, "an event's name may have at most %zu bytes",
				 EVENT_NAME_SIZE - 1);
	while (ret == -ENOENT && found->asked < count) {
		vec_free(&found->info.masks);
		memset(&found->info, 0, sizeof(found->info));
		found->provider = order[found->asked++];
		ret = found->provider->find(catalog, name, &found->info, err);
	}
	if (ret)
		vec_free(&found->info.masks);
	return ret;
}

int event_catalog_find(struct event_catalog *catalog, const char *name, struct event_lookup *found,
		       struct error *err)
{
	return find_among(catalog, providers, ARRAY_SIZE(providers), name, found, err);
}

int event_catalog_describe(struct event_catalog *catalog, const char *name, event_info_fn visit,
			   void *ctx, struct error *err)
{
	struct event_lookup found = { 0 };
	int ret = find_among(catalog, listed_providers, ARRAY_SIZE(listed_providers), name, &found,
			     err);

	if (ret == -ENOENT)
		return event_catalog_unknown(catalog, name, err);
	if (ret)
		return ret;
	ret = visit(&found.info, ctx, err);
	vec_free(&found.info.masks);
	return ret;
}

int event_listing_add(struct event_listing *listing, const char *name, struct error *err)
{
	struct event_info info = { 0 };
	size_t length = strnlen(name, EVENT_NAME_SIZE - 1);
	char key[EVENT_NAME_SIZE];
	uint32_t index;
	int ret;

	for (size_t i = 0; i < length; i++)
		key[i] = (char)tolower((unsigned char)name[i]);
	ret = intern_add(&listing->seen, key, length, &index);
	if (ret < 0)
		return error_nomem(err);
	if (!ret)
		return 0;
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
	struct event_listing listing = { .catalog = catalog, .visit = visit, .ctx = ctx };
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(listed_providers) && !ret; i++) {
		listing.provider = listed_providers[i];
		if (listing.provider->list)
			ret = listing.provider->list(catalog, &listing, err);
	}
	intern_free(&listing.seen);
	return ret;
}
