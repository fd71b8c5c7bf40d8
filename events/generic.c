/* The kernel's generic events, other names for them, and raw codes. */
#include <ctype.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "events/provider.h"
#include "events/table.h"
#include "libutil/text.h"

enum {
	NAME,
	TYPE,
	CONFIG,
	MIN_COUNT,
	USUAL_COUNT,
	DESCRIPTION,
	GENERIC_FIELDS
};

static uint64_t number(const struct event_row *row, unsigned int field)
{
	return strtoull(row->field[field], NULL, 0);
}

static int generic_find(struct event_catalog *catalog, const char *name, struct event_info *info,
			struct error *err)
{
	struct event_row row;

	if (!event_table_find(event_table_generic, GENERIC_FIELDS, name, &row))
		return -ENOENT;
	snprintf(info->name, sizeof(info->name), "%s", row.field[NAME]);
	snprintf(info->description, sizeof(info->description), "%s", row.field[DESCRIPTION]);
	info->code = number(&row, CONFIG);
	info->min_count = number(&row, MIN_COUNT);
	info->usual_count = number(&row, USUAL_COUNT);
	info->is_hardware = number(&row, TYPE) != PERF_TYPE_SOFTWARE;
	info->is_clock = !info->is_hardware && info->code <= PERF_COUNT_SW_TASK_CLOCK;
	return 0;
}

bool event_generic_find(uint32_t type, uint64_t config, struct event_generic *out)
{
	struct event_row row;

	event_table_for_each(&row, event_table_generic, GENERIC_FIELDS) {
		if (number(&row, TYPE) != type ||
		    number(&row, CONFIG) != (config & PERF_HW_EVENT_MASK))
			continue;
		snprintf(out->name, sizeof(out->name), "%s", row.field[NAME]);
		snprintf(out->description, sizeof(out->description), "%s", row.field[DESCRIPTION]);
		return true;
	}
	return false;
}

/* Whether a generic event can name its PMU. Arm's driver learnt that in Linux 6.6; before, the
 * CPU that an event is opened on chooses the PMU.
 */
static bool takes_pmu_in_config(const struct event_pmu *pmu)
{
	struct utsname system;

	if (text_starts_with(pmu->name, "cpu_"))
		return true;
	return !uname(&system) && strverscmp(system.release, "6.6") >= 0;
}

int event_add_for_cores(const struct event_catalog *catalog, struct event_encoding plain,
			struct event *event, struct error *err)
{
	if (catalog->core_pmus <= 1)
		return event_add_encoding(event, plain, event_pmu_of_kind(catalog, 1), err);
	vec_for_each(pmu, &catalog->pmus) {
		struct event_encoding encoding = plain;
		int ret;

		if (!pmu->core_kind)
			continue;
		if (plain.type == PERF_TYPE_RAW)
			encoding.type = pmu->type;
		else if (takes_pmu_in_config(pmu))
			encoding.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
		else
			encoding.needs_cpu = true;
		ret = event_add_encoding(event, encoding, pmu, err);
		if (ret)
			return ret;
	}
	return 0;
}

static int generic_encode(struct event_catalog *catalog, const char *name, const char *masks,
			  struct event *event, struct error *err)
{
	struct event_encoding encoding = { 0 };
	struct event_row row;

	if (!event_table_find(event_table_generic, GENERIC_FIELDS, name, &row))
		return -ENOENT;
	encoding.type = number(&row, TYPE);
	encoding.config = number(&row, CONFIG);
	if (encoding.type == PERF_TYPE_SOFTWARE)
		return event_add_encoding(event, encoding, NULL, err);
	return event_add_for_cores(catalog, encoding, event, err);
}

static int generic_list(struct event_catalog *catalog, struct event_listing *listing,
			struct error *err)
{
	struct event_row row;

	event_table_for_each(&row, event_table_generic, GENERIC_FIELDS) {
		int ret = event_listing_add(listing, row.field[NAME], err);

		if (ret)
			return ret;
	}
	return 0;
}

const struct event_provider event_provider_generic = {
	.find = generic_find,
	.encode = generic_encode,
	.list = generic_list,
};

static const struct event_provider *provider_of_target(const struct event_row *alias)
{
	const char *target = alias->field[EVENT_ALIAS_TARGET];
	struct event_row row;

	if (event_table_find(event_table_generic, GENERIC_FIELDS, target, &row))
		return &event_provider_generic;
	return &event_provider_sysfs;
}

static int alias_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		      struct error *err)
{
	struct event_row row;
	int ret;

	if (!event_table_find(event_table_aliases, EVENT_ALIAS_FIELDS, name, &row))
		return -ENOENT;
	ret = provider_of_target(&row)->find(catalog, row.field[EVENT_ALIAS_TARGET], info, err);
	if (ret)
		return ret;
	snprintf(info->name, sizeof(info->name), "%s", row.field[EVENT_ALIAS_NAME]);
	return 0;
}

static int alias_encode(struct event_catalog *catalog, const char *name, const char *masks,
			struct event *event, struct error *err)
{
	struct event_row row;

	if (!event_table_find(event_table_aliases, EVENT_ALIAS_FIELDS, name, &row))
		return -ENOENT;
	return provider_of_target(&row)->encode(catalog, row.field[EVENT_ALIAS_TARGET], masks,
						event, err);
}

static int alias_list(struct event_catalog *catalog, struct event_listing *listing,
		      struct error *err)
{
	struct event_row row;

	event_table_for_each(&row, event_table_aliases, EVENT_ALIAS_FIELDS) {
		int ret;

		if (strcmp(row.field[EVENT_ALIAS_FAMILY], event_family_name(catalog->family)) != 0)
			continue;
		ret = event_listing_add(listing, row.field[EVENT_ALIAS_NAME], err);
		if (ret)
			return ret;
	}
	return 0;
}

const struct event_provider event_provider_alias = {
	.find = alias_find,
	.encode = alias_encode,
	.list = alias_list,
};

/* rHEX, as perf spells it, or 0xHEX. */
static int raw_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		    struct error *err)
{
	const char *digits = name;
	struct error ignored;

	if (tolower((unsigned char)*name) == 'r')
		digits++;
	else if (strncasecmp(name, "0x", 2) != 0)
		return -ENOENT;
	if (parse_u64(digits, 16, 0, UINT64_MAX, "", &info->code, &ignored))
		return -ENOENT;
	snprintf(info->name, sizeof(info->name), "r%" PRIx64, info->code);
	snprintf(info->description, sizeof(info->description), "Raw event 0x%" PRIx64, info->code);
	event_info_set_hardware(info);
	return 0;
}

static int raw_encode(struct event_catalog *catalog, const char *name, const char *masks,
		      struct event *event, struct error *err)
{
	struct event_encoding encoding = { .type = PERF_TYPE_RAW, .config = event->code };

	return event_add_for_cores(catalog, encoding, event, err);
}

const struct event_provider event_provider_raw = {
	.find = raw_find,
	.encode = raw_encode,
};
