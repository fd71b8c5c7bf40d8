/* Events in perf's spellings for a PMU of sysfs: NAME, PMU//, PMU/NAME/ or PMU/TERM=VALUE,.../ */
#include <stdio.h>

#include "events/provider.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* One PMU's answer to a name. */
struct match {
	struct event_catalog *catalog;
	struct event_pmu *pmu;
	struct event_encoding encoding;
	char spelling[NAME_MAX + 1]; /* of the last named event */
	uint64_t period; /* from a term; or 0 */
};

/* Takes the encoding that any other name, such as cycles or INST_RETIRED.ANY, has on a core PMU.
 * -ENOENT if there is no such name.
 */
static int apply_other_name(struct match *match, const char *name, struct error *err)
{
	struct event_list events = { 0 };
	struct error why;
	int ret;

	if (!match->pmu->core_kind || strpbrk(name, "=:") || event_pmu_format(match->pmu, name))
		return -ENOENT;
	ret = event_catalog_parse(match->catalog, &events, name, EVENT_COUNTING, &why);
	if (ret) {
		*err = why;
		return ret;
	}
	ret = error_set(err, EINVAL, "PMU %s lacks the event %s", match->pmu->name, name);
	vec_for_each(encoding, &events.items->encodings) {
		if (encoding->core_kind != match->pmu->core_kind)
			continue;
		match->encoding = *encoding;
		match->encoding.cpus = (struct id_list){ 0 };
		snprintf(match->spelling, sizeof(match->spelling), "%s", events.items->name);
		ret = 0;
	}
	event_list_free(&events);
	return ret;
}

static int apply_word(struct match *match, const char *word, bool is_first, struct error *err)
{
	static const char period[] = "period=";
	int ret;

	if (!strncasecmp(word, period, strlen(period)))
		return parse_u64(word + strlen(period), 0, 1, INT64_MAX, "the period",
				 &match->period, err);
	/* A generic event's config is the kernel's own number, with no room for a PMU's bits. */
	if (match->encoding.type != match->pmu->type && match->encoding.type != PERF_TYPE_RAW)
		return error_set(err, EINVAL, "the generic event %s takes no terms",
				 match->spelling);
	ret = event_terms_apply_named(match->pmu, word, match->spelling, &match->encoding, err);
	if (ret == -ENOENT && is_first)
		ret = apply_other_name(match, word, err);
	if (ret == -ENOENT)
		ret = event_terms_apply(match->pmu, word, &match->encoding, err);
	return ret;
}

static int apply_words(struct match *match, const char *text, struct error *err)
{
	AUTO_FREE char *words = strndup(text, strcspn(text, "/"));
	char *rest = words;

	if (!words)
		return error_nomem(err);
	if (!*words && !match->pmu->is_ibs)
		return error_set(err, EINVAL, "PMU %s needs an event or terms between the slashes",
				 match->pmu->name);
	while (rest && *rest) {
		bool is_first = rest == words;
		int ret = apply_word(match, text_trim(strsep(&rest, ",")), is_first, err);

		if (ret)
			return ret;
	}
	return 0;
}

/* -ENOENT if @name is not for this PMU. A bare name is for every core PMU that has it. */
static int match_pmu(struct match *match, const char *name, struct error *err)
{
	const char *slash = strchr(name, '/'), *last;

	match->encoding.type = match->pmu->type;
	if (!slash) {
		if (!match->pmu->core_kind)
			return -ENOENT;
		return event_terms_apply_named(match->pmu, name, match->spelling, &match->encoding,
					       err);
	}
	if (strncasecmp(name, match->pmu->name, slash - name) != 0 ||
	    match->pmu->name[slash - name])
		return -ENOENT;
	last = strchr(slash + 1, '/');
	if (!last || last[1])
		return error_set(err, EINVAL, "the event %s must have the form PMU/TERMS/", name);
	return apply_words(match, slash + 1, err);
}

static void describe(const struct match *match, const char *name, struct event_info *info)
{
	const char *terms = strchr(name, '/');

	if (!terms)
		snprintf(info->name, sizeof(info->name), "%s", match->spelling);
	else if (match->spelling[0] && !strchr(terms, ','))
		snprintf(info->name, sizeof(info->name), "%.100s/%.150s/", match->pmu->name,
			 match->spelling);
	else
		snprintf(info->name, sizeof(info->name), "%s%s", match->pmu->name, terms);
	snprintf(info->description, sizeof(info->description), "Event of the kernel's PMU %s",
		 match->pmu->name);
	info->code = match->encoding.config;
	event_info_set_hardware(info);
	if (match->period)
		info->usual_count = match->period;
	/* Others, such as msr, exist on machines whose cores have no counters. */
	info->is_hardware = match->pmu->core_kind || match->pmu->is_ibs;
}

/* A foreign CPU shows its kinds of core only once its table has been read. */
static void learn_pmus(struct event_catalog *catalog, const char *name)
{
	if (catalog->is_foreign && strchr(name, '/'))
		vendor_tables_have_events(catalog);
}

static int sysfs_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		      struct error *err)
{
	learn_pmus(catalog, name);
	vec_for_each(pmu, &catalog->pmus) {
		struct match match = { .catalog = catalog, .pmu = pmu };
		int ret = match_pmu(&match, name, err);

		if (!ret)
			describe(&match, name, info);
		if (ret != -ENOENT)
			return ret;
	}
	return -ENOENT;
}

static int sysfs_encode(struct event_catalog *catalog, const char *name, const char *masks,
			struct event *event, struct error *err)
{
	event->names_pmu = strchr(name, '/');
	vec_for_each(pmu, &catalog->pmus) {
		struct match match = { .catalog = catalog, .pmu = pmu };
		int ret = match_pmu(&match, name, err);

		if (!ret)
			ret = event_add_encoding(event, match.encoding, pmu, err);
		if (ret && ret != -ENOENT)
			return ret;
	}
	return 0;
}

struct pmu_listing {
	const struct event_pmu *pmu;
	struct event_listing *listing;
};

static int list_entry(int dir, const char *name, void *ctx, struct error *err)
{
	const struct pmu_listing *of = ctx;
	char qualified[2 * NAME_MAX + 3];

	if (strchr(name, '.'))
		return 0;
	snprintf(qualified, sizeof(qualified), "%s/%s/", of->pmu->name, name);
	return event_listing_add(of->listing, of->pmu->core_kind ? name : qualified, err);
}

static int sysfs_list(struct event_catalog *catalog, struct event_listing *listing,
		      struct error *err)
{
	vec_for_each(pmu, &catalog->pmus) {
		struct pmu_listing of = { .pmu = pmu, .listing = listing };
		char path[PATH_MAX];
		int ret = 0;

		if (!pmu->dir)
			continue;
		snprintf(path, sizeof(path), "%s/events", pmu->dir);
		if (pmu->is_ibs)
			ret = list_entry(AT_FDCWD, "", &of, err);
		else if (!access(path, R_OK))
			ret = file_for_each(AT_FDCWD, path, list_entry, &of, err);
		if (ret)
			return ret;
	}
	return 0;
}

const struct event_provider event_provider_sysfs = {
	.find = sysfs_find,
	.encode = sysfs_encode,
	.list = sysfs_list,
};
