/* What the kernel demands of an encoded event, and which kinds of core really count it. */
#include "events/open.h"
#include "events/provider.h"

/* The event and its unit mask, in an x86 selector. */
#define SELECTOR_MASK 0xffff
#define INTEL_FIRST_METRIC 0x8000
#define INTEL_LAST_METRIC 0x8700
#define INTEL_LOAD_LATENCY 0x01cd
#define AMD_CYCLES 0x76

/* Takes over those of @from's encodings that are for kinds of core that @event lacks. */
static int adopt(const struct event_catalog *catalog, struct event *event, const struct event *from,
		 struct error *err)
{
	vec_for_each(encoding, &from->encodings) {
		struct event_encoding copy = *encoding;
		int ret;

		if (!copy.core_kind || copy.core_kind & event->core_kinds)
			continue;
		copy.cpus = (struct id_list){ 0 };
		ret = event_add_encoding(event, copy, event_pmu_of_kind(catalog, copy.core_kind),
					 err);
		if (ret)
			return ret;
	}
	return 0;
}

/* A vendor's table may be for one kind of core, while the kernel knows the name on others. */
static int fill_in_kinds(struct event_catalog *catalog, struct event *event, struct error *err)
{
	static const struct event_provider *const providers[] = { &event_provider_sysfs,
								  &event_provider_alias };
	int ret = 0;

	for (size_t i = 0; i < ARRAY_SIZE(providers) && !ret; i++) {
		struct event other = { 0 };
		struct error ignored;

		if (!providers[i]->encode(catalog, event->name, "", &other, &ignored))
			ret = adopt(catalog, event, &other, err);
		event_free(&other);
	}
	return ret;
}

static void find_leader(struct event_pmu *pmu, struct event_encoding *encoding)
{
	uint64_t selector = encoding->config & SELECTOR_MASK;
	struct event_encoding leader = { 0 };
	enum event_leader kind;
	struct error ignored;
	const char *name;

	/* intel_pmu_hw_config() has both rules. sysfs shows a leader where its rule holds. */
	if (!(selector & 0xff) && selector >= INTEL_FIRST_METRIC && selector <= INTEL_LAST_METRIC) {
		kind = EVENT_LEADER_SLOTS;
		name = "slots";
	} else if (selector == INTEL_LOAD_LATENCY) {
		kind = EVENT_LEADER_LOADS_AUX;
		name = "mem-loads-aux";
	} else {
		return;
	}
	if (event_terms_apply_named(pmu, name, NULL, &leader, &ignored))
		return;
	encoding->leader = kind;
	encoding->leader_config = leader.config;
}

static bool is_amd_cycles(const struct event_encoding *encoding)
{
	if (encoding->type == PERF_TYPE_HARDWARE)
		return encoding->config == PERF_COUNT_HW_CPU_CYCLES;
	return encoding->type == PERF_TYPE_RAW && encoding->config == AMD_CYCLES;
}

/* From Linux 6.14 this term lets IBS leave out kernel or user code, as an ordinary user must. */
static void allow_ibs_filter(struct event_pmu *ibs, struct event_encoding *encoding)
{
	struct error ignored;

	if (event_pmu_format(ibs, "swfilt"))
		event_terms_apply(ibs, "swfilt", encoding, &ignored);
}

/* AMD's core PMU has no precision of its own, but forward_event_to_ibs() hands a precise cycle
 * event to IBS. Nothing else there has data addresses.
 */
static void fit_amd(const struct event_catalog *catalog, struct event_encoding *encoding)
{
	struct event_pmu *ibs = event_pmu_named(catalog, "ibs_op");

	encoding->addresses = EVENT_ADDRESSES_NEVER;
	if (!ibs || !is_amd_cycles(encoding))
		return;
	encoding->addresses = EVENT_ADDRESSES_THROUGH_IBS;
	encoding->precise = ibs->precise;
	allow_ibs_filter(ibs, encoding);
}

static void fit_x86(const struct event_catalog *catalog, struct event_encoding *encoding)
{
	struct event_pmu *pmu = event_pmu_of_kind(catalog, encoding->core_kind);
	bool is_cycles = (encoding->config & PERF_HW_EVENT_MASK) == PERF_COUNT_HW_CPU_CYCLES;

	if (catalog->has_ibs) {
		fit_amd(catalog, encoding);
		return;
	}
	encoding->addresses = EVENT_ADDRESSES_IF_PRECISE;
	if (encoding->type == pmu->type)
		find_leader(pmu, encoding);
	else if (encoding->type == PERF_TYPE_HARDWARE && is_cycles)
		encoding->addresses = EVENT_ADDRESSES_NEVER;
}

static int fit_ibs(struct event_pmu *pmu, struct event *event, struct error *err)
{
	struct event_encoding *encoding = event->encodings.items;

	if (!event->count) {
		error_format(err, 0, "IBS takes samples, and cannot count");
		error_remedy(err, "Use it with operf or opctl.");
		return -ENOTSUP;
	}
	event->count -= event->count % EVENT_IBS_PERIOD_STEP;
	if (strcmp(pmu->name, "ibs_op") != 0)
		encoding->addresses = EVENT_ADDRESSES_NEVER;
	allow_ibs_filter(pmu, encoding);
	return 0;
}

/* The kernel has a table of generic events for each kind of core, and tells of a gap only when
 * asked to count. A refusal of another sort, such as for permission, proves nothing.
 */
static bool is_lacking(const struct event *event, const struct event_encoding *encoding)
{
	int ret;

	if (encoding->leader == EVENT_LEADER_SLOTS)
		return event->count;
	if (encoding->type != PERF_TYPE_HARDWARE && encoding->type != PERF_TYPE_HW_CACHE)
		return false;
	ret = event_try_group(&encoding, 1);
	return ret == -ENOENT || ret == -EINVAL || ret == -EOPNOTSUPP;
}

/* If no kind has it, it stays whole, and opening it will tell why. */
static void drop_lacking_kinds(struct event *event)
{
	uint32_t lacking = 0;

	vec_for_each(encoding, &event->encodings)
		if (is_lacking(event, encoding))
			lacking |= encoding->core_kind;
	if (lacking == event->core_kinds)
		return;
	for (size_t i = event->encodings.count; i--;)
		if (event->encodings.items[i].core_kind & lacking)
			event_drop_encoding(event, i);
}

void event_catalog_name_kinds(const struct event_catalog *catalog, uint32_t core_kinds,
			      char text[EVENT_KINDS_SIZE])
{
	size_t used = 0;

	*text = '\0';
	vec_for_each(pmu, &catalog->pmus)
		if (pmu->core_kind & core_kinds && used < EVENT_KINDS_SIZE)
			used += snprintf(text + used, EVENT_KINDS_SIZE - used, "%s%s",
					 used ? " and " : "", pmu->name);
}

static int note_missing_kinds(const struct event_catalog *catalog, struct event *event,
			      struct error *err)
{
	char covered[EVENT_KINDS_SIZE], missing[EVENT_KINDS_SIZE];

	vec_for_each(pmu, &catalog->pmus)
		event->missing_kinds |= pmu->core_kind & ~event->core_kinds;
	if (!event->missing_kinds)
		return 0;
	event_catalog_name_kinds(catalog, event->core_kinds, covered);
	event_catalog_name_kinds(catalog, event->missing_kinds, missing);
	return event_add_note(event, err, "%s covers only the cores of %s, and not those of %s",
			      event->name, covered, missing);
}

static int check_samplable(const struct event *event, struct error *err)
{
	vec_for_each(encoding, &event->encodings) {
		if (!event->count || encoding->leader != EVENT_LEADER_SLOTS)
			continue;
		error_format(err, 0, "top-down's own counters cannot take samples");
		error_remedy(
			err,
			"Count it with ocount, or sample an event such as TOPDOWN.BACKEND_BOUND_SLOTS.");
		return -ENOTSUP;
	}
	return 0;
}

int event_fit(struct event_catalog *catalog, struct event *event, bool is_plain, struct error *err)
{
	struct event_pmu *pmu = event_pmu_of_type(catalog, event->encodings.items->type);
	bool is_hybrid = catalog->core_pmus > 1;
	int ret = 0;

	if (pmu && pmu->is_ibs)
		return fit_ibs(pmu, event, err);
	if (!event->core_kinds)
		return 0;
	if (is_hybrid && is_plain && !event->names_pmu)
		ret = fill_in_kinds(catalog, event, err);
	if (ret)
		return ret;
	vec_for_each(encoding, &event->encodings) {
		if (catalog->family == EVENT_FAMILY_X86)
			fit_x86(catalog, encoding);
		else if (catalog->family == EVENT_FAMILY_ARM)
			encoding->addresses = EVENT_ADDRESSES_NEVER;
	}
	if (is_hybrid && !catalog->is_foreign)
		drop_lacking_kinds(event);
	ret = check_samplable(event, err);
	if (ret)
		return ret;
	return note_missing_kinds(catalog, event, err);
}
