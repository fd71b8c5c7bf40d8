/* Events that a PMU describes in sysfs: NAME, PMU/NAME/ or PMU/TERM=VALUE,.../ */
#include <stdio.h>

#include "events/provider.h"
#include "libutil/file.h"

#define MAX_FILE_BYTES 4096

struct entry {
	const char *wanted;
	char name[NAME_MAX + 1];
	char *text;
};

/* One PMU's answer to a name. */
struct match {
	const struct event_catalog *catalog;
	const struct event_pmu *pmu;
	struct event_encoding encoding;
	char spelling[NAME_MAX + 1]; /* of the last named event */
};

static int read_if_wanted(int dir, const char *name, void *ctx, struct error *err)
{
	struct entry *entry = ctx;

	if (entry->text || strcasecmp(name, entry->wanted) != 0)
		return 0;
	snprintf(entry->name, sizeof(entry->name), "%s", name);
	return file_read(dir, name, MAX_FILE_BYTES, &entry->text, NULL, err);
}

/* The text of PMU/@folder/entry->wanted, in any letter case, or NULL. The caller frees it. */
static char *read_entry(const struct match *match, const char *folder, struct entry *entry)
{
	struct error ignored;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", match->catalog->pmu_dir, match->pmu->name, folder);
	file_for_each(AT_FDCWD, path, read_if_wanted, entry, &ignored);
	return entry->text;
}

static uint64_t *config_word(struct event_encoding *encoding, const char *name)
{
	if (!strcasecmp(name, "config"))
		return &encoding->config;
	if (!strcasecmp(name, "config1"))
		return &encoding->config1;
	return strcasecmp(name, "config2") ? NULL : &encoding->config2;
}

/* @format is such as "config:0-7,32-35": the bits that take the value, lowest first. */
static int deposit(struct match *match, const char *term, char *format, uint64_t value,
		   struct error *err)
{
	uint64_t *word = config_word(&match->encoding, strsep(&format, ":"));
	struct id_list bits = { 0 };
	int ret;

	if (!word || !format)
		return error_set(err, ENOTSUP, "the term %s has a format that is not supported",
				 term);
	ret = parse_id_list(format, 63, "a bit of a term", &bits, err);
	vec_for_each(bit, &bits) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	if (!ret && value)
		ret = error_set(err, ERANGE, "the term %s has only %zu bits", term, bits.count);
	vec_free(&bits);
	return ret;
}

/* @term is NAME=VALUE, or NAME for NAME=1. */
static int apply_term(struct match *match, char *term, struct error *err)
{
	struct entry entry = { .wanted = strsep(&term, "=") };
	uint64_t value, *word = config_word(&match->encoding, entry.wanted);
	AUTO_FREE char *format = read_entry(match, "format", &entry);
	int ret;

	if (!word && !format) {
		error_format(err, 0, "PMU %s has no event or term \"%s\"", match->pmu->name,
			     entry.wanted);
		error_remedy(err, "See the folders events and format in %s/%s.",
			     match->catalog->pmu_dir, match->pmu->name);
		return -EINVAL;
	}
	ret = parse_u64(term ?: "1", 0, 0, UINT64_MAX, entry.wanted, &value, err);
	if (ret)
		return ret;
	if (format)
		return deposit(match, entry.wanted, format, value, err);
	*word = value;
	return 0;
}

/* -ENOENT if the PMU has no such event. Names with a dot are facts about one, such as its unit. */
static int apply_named(struct match *match, const char *name, struct error *err)
{
	struct entry entry = { .wanted = name };
	AUTO_FREE char *terms = strchr(name, '.') ? NULL : read_entry(match, "events", &entry);
	char *rest;
	int ret = 0;

	if (!terms)
		return -ENOENT;
	memcpy(match->spelling, entry.name, sizeof(entry.name));
	for (char *term = strtok_r(terms, ", \n", &rest); term && !ret;
	     term = strtok_r(NULL, ", \n", &rest))
		if (!strstr(term, "=?")) /* left for the user to give */
			ret = apply_term(match, term, err);
	return ret;
}

static int apply_all(struct match *match, const char *text, struct error *err)
{
	AUTO_FREE char *terms = strndup(text, strcspn(text, "/"));
	char *rest = terms;
	int ret = terms ? 0 : error_nomem(err);

	while (rest && !ret) {
		char *term = strsep(&rest, ",");

		ret = apply_named(match, term, err);
		if (ret == -ENOENT)
			ret = apply_term(match, term, err);
	}
	return ret;
}

/* -ENOENT if @name is not for this PMU. A bare name is for every core PMU that has it. */
static int match_pmu(struct match *match, const char *name, struct error *err)
{
	const char *slash = strchr(name, '/'), *last;

	match->encoding.type = match->pmu->type;
	if (!slash)
		return match->pmu->is_core ? apply_named(match, name, err) : -ENOENT;
	if (strncasecmp(name, match->pmu->name, slash - name) != 0 ||
	    match->pmu->name[slash - name])
		return -ENOENT;
	last = strchr(slash + 1, '/');
	if (!last || last[1])
		return error_set(err, EINVAL, "the event %s must have the form PMU/TERMS/", name);
	return apply_all(match, slash + 1, err);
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
	/* Others, such as msr, exist on machines whose cores have no counters. */
	info->is_hardware = match->pmu->is_core;
}

static int sysfs_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		      struct error *err)
{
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

	snprintf(qualified, sizeof(qualified), "%s/%s/", of->pmu->name, name);
	return event_listing_add(of->listing, of->pmu->is_core ? name : qualified, err);
}

static int sysfs_list(struct event_catalog *catalog, struct event_listing *listing,
		      struct error *err)
{
	vec_for_each(pmu, &catalog->pmus) {
		struct pmu_listing of = { pmu, listing };
		char path[PATH_MAX];
		int ret;

		snprintf(path, sizeof(path), "%s/%s/events", catalog->pmu_dir, pmu->name);
		ret = access(path, R_OK) ? 0 : file_for_each(AT_FDCWD, path, list_entry, &of, err);
		if (ret)
			return ret;
	}
	return 0;
}

const struct event_provider event_provider_sysfs = { sysfs_find, sysfs_encode, sysfs_list };
