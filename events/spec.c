/* Parses event specifications into events. */
#include <ctype.h>
#include <inttypes.h>

#include "events/provider.h"
#include "libutil/text.h"

/* After the name: count, mask, Eclipse's name of the mask, kernel, user. */
#define MAX_FIELDS 5
/* perf's letters for user code, kernel code and precision, which we ask for anyway. */
#define MODIFIERS "ukpP"

/* The fields after the name. An empty or missing one is NULL. */
struct fields {
	const char *count;
	const char *mask;
	const char *kernel;
	const char *user;
};

struct request {
	struct event_catalog *catalog;
	enum event_use use;
	const char *name;
	char modifiers[8]; /* from behind a PMU's last slash */
	const char *field[MAX_FIELDS + 1];
	size_t field_count;
};

/* Cuts @rest, which may be NULL, into fields. */
static int split_fields(struct request *request, char *rest, struct error *err)
{
	while (rest && request->field_count <= MAX_FIELDS) {
		char *text = text_trim(strsep(&rest, ":"));

		request->field[request->field_count++] = *text ? text : NULL;
	}
	if (request->field_count <= MAX_FIELDS)
		return 0;
	error_format(err, 0, "it has too many fields");
	error_remedy(err, "Write NAME%s:MASK:KERNEL:USER.",
		     request->use == EVENT_SAMPLING ? ":COUNT" : "");
	return -EINVAL;
}

static bool is_modifiers(const char *text)
{
	return text && *text && !text[strspn(text, MODIFIERS)];
}

static void apply_modifiers(const char *modifiers, struct fields *fields)
{
	if (!strpbrk(modifiers, "uk"))
		return;
	fields->kernel = strchr(modifiers, 'k') ? "1" : "0";
	fields->user = strchr(modifiers, 'u') ? "1" : "0";
}

static struct fields name_fields(const struct request *request, const struct event_info *info)
{
	const char *const *at = request->field;
	struct fields fields = { 0 };

	if (request->field_count == 1 && is_modifiers(*at) &&
	    !event_mask_named(info, *at, strlen(*at))) {
		apply_modifiers(*at, &fields);
		return fields;
	}
	/* Eclipse gives ocount a count too. */
	if (request->use == EVENT_SAMPLING || request->field_count >= 4)
		fields.count = *at++;
	fields.mask = *at++;
	if (request->field_count == MAX_FIELDS) {
		fields.mask = *at ?: fields.mask;
		at++;
	}
	fields.kernel = at[0];
	fields.user = at[1];
	apply_modifiers(request->modifiers, &fields);
	return fields;
}

/* The cycle event under OProfile's name for it, found without the cost of loading libpfm4. */
static int find_default(struct event_catalog *catalog, struct event_lookup *found,
			struct error *err)
{
	const char *name;

	if (!catalog->has_pmu)
		return event_catalog_find(catalog, "cpu-clock", found, err);
	if (catalog->family == EVENT_FAMILY_X86)
		name = "CPU_CLK_UNHALTED";
	else if (catalog->family == EVENT_FAMILY_ARM)
		name = "CPU_CYCLES";
	else
		return event_catalog_find(catalog, "cycles", found, err);
	found->provider = &event_provider_alias;
	return found->provider->find(catalog, name, &found->info, err);
}

/* As in cpu/mem-loads/upp. */
static void cut_modifiers(struct request *request, char *name)
{
	char *last = strrchr(name, '/');

	if (!last || last == strchr(name, '/') || !is_modifiers(last + 1))
		return;
	snprintf(request->modifiers, sizeof(request->modifiers), "%s", last + 1);
	last[1] = '\0';
}

/* A name may hold colons, as in sched:sched_switch and skl::UOPS_ISSUED. If a word follows the
 * name that ends before *@rest, this joins the two and moves *@rest on.
 */
static bool extend_name(char **rest)
{
	char *word = *rest;

	if (!word || is_modifiers(word))
		return false;
	if (*word == ':')
		word++;
	if (!isalpha((unsigned char)*word) && *word != '_')
		return false;
	(*rest)[-1] = ':';
	*rest = word;
	strsep(rest, ":");
	return true;
}

/* *@rest is what follows the name. */
static int find_name(struct request *request, char *spec, char **rest, struct event_lookup *found,
		     struct error *err)
{
	int ret;

	*rest = spec;
	request->name = strsep(rest, ":");
	if (!*spec)
		return error_set(err, EINVAL, "an event's name is missing");
	if (!strcasecmp(spec, "default"))
		return find_default(request->catalog, found, err);
	cut_modifiers(request, spec);
	ret = event_catalog_find(request->catalog, spec, found, err);
	if (ret == -ENOENT && extend_name(rest)) {
		found->asked = 0;
		ret = event_catalog_find(request->catalog, spec, found, err);
	}
	if (ret == -ENOENT)
		return event_catalog_unknown(request->catalog, spec, err);
	return ret;
}

static int parse_count(const char *text, const struct event_info *info, uint64_t *count,
		       struct error *err)
{
	*count = info->usual_count;
	if (text) {
		int base = strncasecmp(text, "0x", 2) ? 10 : 16;
		int ret = parse_u64(text, base, 0, INT64_MAX, "the count", count, err);

		if (ret) {
			error_remedy(
				err,
				"Write NAME:COUNT:MASK:KERNEL:USER. Fields may be empty, or left out at the end.");
			return ret;
		}
	}
	if (*count >= info->min_count)
		return 0;
	error_format(err, 0, "the count %" PRIu64 " is below the minimum of %" PRIu64, *count,
		     info->min_count);
	if (text)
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
	if (fields->user)
		event->qualifiers = 3;
	else if (fields->kernel)
		event->qualifiers = 2;
	else if (fields->mask)
		event->qualifiers = 1;
	event->kernel = kernel;
	event->user = user;
	return 0;
}

static int describe(const struct event_catalog *catalog, const struct event_info *info,
		    struct event *event, struct error *err)
{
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
	return 0;
}

static int build(const struct request *request, const struct event_lookup *found, bool is_retry,
		 struct event *event, struct error *err)
{
	const struct event_info *info = &found->info;
	const struct fields fields = name_fields(request, info);
	struct event_mask_request mask = { .text = fields.mask, .keeps_name = is_retry };
	int ret = describe(request->catalog, info, event, err);

	if (!ret && request->use == EVENT_SAMPLING)
		ret = parse_count(fields.count, info, &event->count, err);
	if (!ret)
		ret = parse_levels(&fields, event, err);
	if (!ret)
		ret = event_mask_choose(info, &mask, event, err);
	if (!ret)
		ret = found->provider->encode(request->catalog, info->name, mask.names, event, err);
	if (!ret)
		ret = event_fit(request->catalog, event, mask.is_default, err);
	free(mask.names);
	if (ret)
		event_free(event);
	return ret;
}

static bool asks_for_mask(const struct request *request, const struct event_info *info)
{
	const char *mask = name_fields(request, info).mask;

	return strchr(request->name, '.') || (mask && strtoull(mask, NULL, 0)) ||
	       (mask && !isdigit((unsigned char)*mask));
}

/* One table may have the event and only a later one its mask. If all fail, the first that has
 * any masks explains.
 */
static int build_with_any_table(const struct request *request, struct event_lookup *found,
				struct event *event, struct error *err)
{
	int ret = build(request, found, false, event, err);
	bool is_explained = found->info.masks.count || strchr(request->name, '.');
	struct error later;

	if (ret != -EINVAL || !found->info.is_hardware || !asks_for_mask(request, &found->info))
		return ret;
	while (!event_catalog_find(request->catalog, request->name, found, &later)) {
		if (!build(request, found, true, event, &later))
			return 0;
		if (!is_explained && found->info.masks.count) {
			*err = later;
			is_explained = true;
		}
	}
	return ret;
}

static bool is_same_sampling(const struct event *a, const struct event *b)
{
	return !strcmp(a->name, b->name) && a->count == b->count && a->unit_mask == b->unit_mask &&
	       a->kernel == b->kernel && a->user == b->user;
}

/* Samples of both would land in one counter of the profile. */
static int check_distinct(const struct event_list *list, const struct event *event,
			  struct error *err)
{
	if (list->count >= EVENT_MAX_SAMPLED)
		return error_set(err, E2BIG, "at most %d events can be sampled at once",
				 EVENT_MAX_SAMPLED);
	vec_for_each(other, list) {
		if (!is_same_sampling(other, event))
			continue;
		error_format(err, 0, "it is given twice; events must be distinct");
		if (event->mask_name || other->mask_name)
			error_remedy(err, "These masks have one number. Write each as %s.MASK.",
				     event->name);
		return -EEXIST;
	}
	return 0;
}

static int parse_one(struct event_catalog *catalog, struct event_list *list, char *spec,
		     enum event_use use, struct error *err)
{
	struct request request = { .catalog = catalog, .use = use };
	struct event_lookup found = { 0 };
	struct event event = { 0 };
	char name[EVENT_NAME_SIZE];
	char *rest;
	int ret = find_name(&request, spec, &rest, &found, err);

	if (ret)
		return ret;
	memcpy(name, found.info.name, sizeof(name));
	ret = split_fields(&request, rest, err);
	if (!ret)
		ret = build_with_any_table(&request, &found, &event, err);
	if (!ret && use == EVENT_SAMPLING)
		ret = check_distinct(list, &event, err);
	if (!ret && vec_push(list, event))
		ret = error_nomem(err);
	if (ret) {
		error_prefix(err, "cannot use event %s", name);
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
		if (specs[length] == '/')
			in_terms = !in_terms;
	return length;
}

int event_catalog_parse(struct event_catalog *catalog, struct event_list *list, const char *specs,
			enum event_use use, struct error *err)
{
	for (;;) {
		size_t length = spec_length(specs);
		AUTO_FREE char *spec = strndup(specs, length);
		int ret;

		if (!spec)
			return error_nomem(err);
		ret = parse_one(catalog, list, text_trim(spec), use, err);
		if (ret || !specs[length])
			return ret;
		specs += length + 1;
	}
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
