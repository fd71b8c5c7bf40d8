/* Parses event specifications into events. */
#include <ctype.h>
#include <inttypes.h>

#include "events/provider.h"
#include "libutil/text.h"

/* After the name: count, mask, Eclipse's name of the mask, kernel, user. */
#define MAX_FIELDS 5

/* The fields after the name. An empty or missing one is NULL. */
struct fields {
	const char *count;
	const char *mask;
	const char *kernel;
	const char *user;
};

struct lookup {
	const struct event_provider *provider;
	struct event_info info;
};

/* Cuts @rest, which may be NULL, into fields. */
static int split_fields(char *rest, enum event_use use, struct fields *fields, struct error *err)
{
	const char *field[MAX_FIELDS + 1] = { 0 }, **at = field;
	size_t count = 0;

	while (rest && count <= MAX_FIELDS) {
		char *text = text_trim(strsep(&rest, ":"));

		field[count++] = *text ? text : NULL;
	}
	if (count > MAX_FIELDS) {
		error_format(err, 0, "it has too many fields");
		error_remedy(err, "Write NAME%s:MASK:KERNEL:USER.",
			     use == EVENT_SAMPLING ? ":COUNT" : "");
		return -EINVAL;
	}
	/* Eclipse gives ocount a count too. */
	fields->count = use == EVENT_SAMPLING || count >= 4 ? *at++ : NULL;
	fields->mask = *at++;
	if (count == MAX_FIELDS)
		fields->mask = *at++ ?: fields->mask;
	fields->kernel = *at++;
	fields->user = *at;
	return 0;
}

/* The cycle event under OProfile's name for it, found without the cost of loading libpfm4. */
static int find_default(struct event_catalog *catalog, struct lookup *found, struct error *err)
{
	const char *name = !strcmp(catalog->family, "x86") ? "CPU_CLK_UNHALTED" :
			   !strcmp(catalog->family, "arm") ? "CPU_CYCLES" :
							     NULL;

	if (!catalog->has_pmu || !name)
		return event_catalog_find(catalog, catalog->has_pmu ? "cycles" : "cpu-clock",
					  &found->info, &found->provider, err);
	found->provider = &event_provider_alias;
	return found->provider->find(catalog, name, &found->info, err);
}

/* A name may hold colons, as in sched:sched_switch and skl::UOPS_ISSUED. *@rest is what follows. */
static int find_name(struct event_catalog *catalog, char *spec, char **rest, struct lookup *found,
		     struct error *err)
{
	char *colon, *word;
	int ret;

	*rest = spec;
	strsep(rest, ":");
	if (!*spec)
		return error_set(err, EINVAL, "an event's name is missing");
	if (!strcasecmp(spec, "default"))
		return find_default(catalog, found, err);
	ret = event_catalog_find(catalog, spec, &found->info, &found->provider, err);
	colon = *rest ? *rest - 1 : NULL;
	word = colon ? colon + 1 + (colon[1] == ':') : NULL;
	if (ret == -ENOENT && word && (isalpha((unsigned char)*word) || *word == '_')) {
		*colon = ':';
		*rest = word;
		strsep(rest, ":");
		ret = event_catalog_find(catalog, spec, &found->info, &found->provider, err);
	}
	return ret == -ENOENT ? event_catalog_unknown(catalog, spec, err) : ret;
}

static int parse_count(const char *text, const struct event_info *info, uint64_t *count,
		       struct error *err)
{
	int ret;

	*count = info->usual_count;
	if (!text)
		return 0;
	ret = parse_u64(text, strncasecmp(text, "0x", 2) ? 10 : 16, 0, INT64_MAX, "the count",
			count, err);
	if (ret) {
		error_remedy(
			err,
			"Write NAME:COUNT:MASK:KERNEL:USER. Fields may be empty, or left out at the end.");
		return ret;
	}
	if (*count >= info->min_count)
		return 0;
	error_format(err, 0, "the count %" PRIu64 " is below the minimum of %" PRIu64, *count,
		     info->min_count);
	error_remedy(err, "The count is %s for each sample; %" PRIu64 " is usual.",
		     info->is_clock ? "nanoseconds" : "events", info->usual_count);
	return -ERANGE;
}

static int parse_levels(const struct fields *fields, struct event *event, struct error *err)
{
	uint64_t kernel, user;
	int ret = parse_u64(fields->kernel ?: "1", 10, 0, 1, "the kernel field", &kernel, err);

	if (!ret)
		ret = parse_u64(fields->user ?: "1", 10, 0, 1, "the user field", &user, err);
	if (ret)
		return ret;
	if (!kernel && !user)
		return error_set(err, EINVAL, "with kernel and user both 0 nothing would count");
	event->qualifiers = fields->user ? 3 : fields->kernel ? 2 : !!fields->mask;
	event->kernel = kernel;
	event->user = user;
	return 0;
}

static int build(struct event_catalog *catalog, const struct lookup *found, char *rest,
		 enum event_use use, struct event *event, struct error *err)
{
	const struct event_info *info = &found->info;
	AUTO_FREE char *masks = NULL;
	struct fields fields;
	int ret;

	if (info->is_hardware && !catalog->has_pmu) {
		error_format(err, 0, "it is a hardware event, and this machine has no PMU");
		error_remedy(
			err,
			"Use cpu-clock, which measures time. In a virtual machine, the host must pass the PMU through.");
		return -ENODEV;
	}
	event->name = strdup(info->name);
	event->description = strdup(info->description);
	if (!event->name || !event->description)
		return error_nomem(err);
	event->code = info->code;
	event->min_count = info->min_count;
	event->is_clock = info->is_clock;
	event->is_hardware = info->is_hardware;
	ret = split_fields(rest, use, &fields, err);
	if (!ret && use == EVENT_SAMPLING)
		ret = parse_count(fields.count, info, &event->count, err);
	if (!ret)
		ret = parse_levels(&fields, event, err);
	if (!ret)
		ret = event_mask_choose(info, fields.mask, event, &masks, err);
	return ret ?: found->provider->encode(catalog, info->name, masks, event, err);
}

/* Samples of both would land in one counter of the profile. */
static int check_distinct(const struct event_list *list, const struct event *event,
			  struct error *err)
{
	if (list->count >= EVENT_MAX_SAMPLED)
		return error_set(err, E2BIG, "at most %d events can be sampled at once",
				 EVENT_MAX_SAMPLED);
	vec_for_each(other, list)
		if (!strcmp(other->name, event->name) && other->count == event->count &&
		    other->unit_mask == event->unit_mask && other->kernel == event->kernel &&
		    other->user == event->user)
			return error_set(err, EEXIST, "it is given twice; events must be distinct");
	return 0;
}

static void event_free(struct event *event)
{
	vec_for_each(encoding, &event->encodings)
		vec_free(&encoding->cpus);
	vec_free(&event->encodings);
	free(event->name);
	free(event->description);
	free(event->mask_description);
	free(event->mask_name);
}

static int parse_one(struct event_catalog *catalog, struct event_list *list, char *spec,
		     enum event_use use, struct error *err)
{
	struct lookup found = { 0 };
	struct event event = { 0 };
	char *rest;
	int ret = find_name(catalog, spec, &rest, &found, err);

	if (ret)
		return ret;
	ret = build(catalog, &found, rest, use, &event, err);
	if (!ret && use == EVENT_SAMPLING)
		ret = check_distinct(list, &event, err);
	if (!ret && vec_push(list, event))
		ret = error_nomem(err);
	if (ret) {
		error_prefix(err, "cannot use event %s", found.info.name);
		event_free(&event);
	}
	vec_free(&found.info.masks);
	return ret;
}

/* The length of the first of @specs. A comma between slashes does not end it. */
static size_t spec_length(const char *specs)
{
	bool in_terms = false;
	size_t length = 0;

	for (; specs[length] && (specs[length] != ',' || in_terms); length++)
		in_terms ^= specs[length] == '/';
	return length;
}

int event_catalog_parse(struct event_catalog *catalog, struct event_list *list, const char *specs,
			enum event_use use, struct error *err)
{
	do {
		size_t length = spec_length(specs);
		AUTO_FREE char *spec = strndup(specs, length);
		int ret = spec ? parse_one(catalog, list, text_trim(spec), use, err) :
				 error_nomem(err);

		if (ret)
			return ret;
		specs += length;
	} while (*specs++);
	return 0;
}

int event_list_parse(struct event_list *list, const char *specs, enum event_use use,
		     struct error *err)
{
	struct event_catalog *catalog;
	int ret = event_catalog_open(&catalog, &(struct event_machine){ 0 }, err);

	if (ret)
		return ret;
	ret = event_catalog_parse(catalog, list, specs, use, err);
	event_catalog_close(catalog);
	return ret;
}

void event_list_free(struct event_list *list)
{
	vec_for_each(event, list)
		event_free(event);
	vec_free(list);
}

char *event_spec(const struct event *event)
{
	char number[24];

	snprintf(number, sizeof(number), "%" PRIu64, event->unit_mask);
	return text_format("%s:%" PRIu64 ":%s:%d:%d", event->name, event->count,
			   event->mask_name ?: number, event->kernel, event->user);
}

char *event_label(const struct event *event)
{
	char number[24], levels[8];

	if (!event->qualifiers)
		return strdup(event->name);
	snprintf(number, sizeof(number), "0x%" PRIx64, event->unit_mask);
	snprintf(levels, sizeof(levels), ":%d:%d", event->kernel, event->user);
	return text_format("%s:%s%.*s", event->name, event->mask_name ?: number,
			   2 * (event->qualifiers - 1), levels);
}

void event_fill_attr(const struct event *event, const struct event_encoding *encoding,
		     struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->size = sizeof(*attr);
	attr->type = encoding->type;
	attr->config = encoding->config;
	attr->config1 = encoding->config1;
	attr->config2 = encoding->config2;
	attr->exclude_kernel = !event->kernel;
	attr->exclude_user = !event->user;
	/* Many PMUs refuse any exclusion, so ask for none unless the user did. */
	attr->exclude_hv = !event->kernel || !event->user;
	attr->precise_ip = event->count ? encoding->precise : 0;
}
