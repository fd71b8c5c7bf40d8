/* Which CPU a catalog is for, and what it is called. */
#include <stdio.h>

#include "events/provider.h"
#include "events/table.h"
#include "libutil/text.h"

enum {
	TYPE,
	NUMBER,
	TABLE,
	FAMILY,
	ID,
	DISPLAY_NAME,
	CPU_FIELDS
};

static const struct {
	const char *name;
	const char *id_pattern;
} families[] = {
	[EVENT_FAMILY_OTHER] = { .name = "other" },
	[EVENT_FAMILY_X86] = { .name = "x86", .id_pattern = "[a-z]+-[0-9]+-[0-9a-f]+" },
	[EVENT_FAMILY_ARM] = { .name = "arm", .id_pattern = "0x[0-9a-f]{16}" },
	[EVENT_FAMILY_POWER] = { .name = "power", .id_pattern = "0x[0-9a-f]{8}" },
};

const char *event_family_name(enum event_family family)
{
	return families[family].name;
}

static enum event_family family_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (!strcmp(families[i].name, name))
			return i;
	return EVENT_FAMILY_OTHER;
}

static enum event_family family_of_id(const char *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i].id_pattern && event_cpu_id_matches(families[i].id_pattern, id))
			return i;
	return EVENT_FAMILY_OTHER;
}

static bool row_is_called(const struct event_row *row, const char *type)
{
	const char *model = strchr(row->field[TYPE], '/');

	if (!strcmp(type, "-"))
		return false;
	if (model && !strcasecmp(type, model + 1))
		return true;
	return !strcasecmp(type, row->field[TYPE]) || !strcmp(type, row->field[NUMBER]) ||
	       !strcasecmp(type, row->field[TABLE]) || !strcasecmp(type, row->field[ID]);
}

static bool find_type(const char *type, struct event_row *row)
{
	event_table_for_each(row, event_table_cpus, CPU_FIELDS)
		if (row_is_called(row, type))
			return true;
	return false;
}

static void take_row(struct event_catalog *catalog, const struct event_row *row)
{
	snprintf(catalog->table, sizeof(catalog->table), "%s", row->field[TABLE]);
	snprintf(catalog->cpu_name, sizeof(catalog->cpu_name), "%s", row->field[DISPLAY_NAME]);
	if (strcmp(row->field[ID], "-") != 0)
		snprintf(catalog->cpu_id, sizeof(catalog->cpu_id), "%s", row->field[ID]);
	catalog->family = family_named(row->field[FAMILY]);
	catalog->has_pmu = catalog->family != EVENT_FAMILY_OTHER;
}

/* For a CPU that is newer than our list: by its ID, or by libpfm4's name. */
static int take_unlisted(struct event_catalog *catalog, const char *type, struct error *err)
{
	enum event_family family = family_of_id(type);
	const char *table, *description;

	catalog->has_pmu = true;
	if (family != EVENT_FAMILY_OTHER) {
		catalog->family = family;
		snprintf(catalog->table, sizeof(catalog->table), "-");
		snprintf(catalog->cpu_id, sizeof(catalog->cpu_id), "%s", type);
		snprintf(catalog->cpu_name, sizeof(catalog->cpu_name), "%s", type);
		return 0;
	}
	snprintf(catalog->table, sizeof(catalog->table), "%s", type);
	if (libpfm_describe_cpu(catalog, &table, &description))
		return 0;
	error_format(err, 0, "unknown CPU type \"%s\"", type);
	error_remedy(
		err,
		"Give a type such as i386/skylake, x86-64/zen3, arm/armv8-ca57 or ppc64/power9, libpfm4's name for the PMU, or an ID such as GenuineIntel-6-AD-1.");
	return -EINVAL;
}

int event_cpu_choose(struct event_catalog *catalog, const char *type, struct error *err)
{
	static const char *const one_kind[] = { "cpu" };
	struct event_row row;
	int ret = 0;

	catalog->is_foreign = true;
	catalog->family = EVENT_HOST_FAMILY;
	if (find_type(type, &row))
		take_row(catalog, &row);
	else
		ret = take_unlisted(catalog, type, err);
	if (ret || !catalog->has_pmu)
		return ret;
	return event_pmus_make_up(catalog, one_kind, 1, err);
}

/* From the first CPU of /proc/cpuinfo, in the forms of perf's get_cpuid_str(). */
static void read_cpu_id(char id[EVENT_CPU_ID_SIZE])
{
	AUTO_FCLOSE FILE *in = fopen("/proc/cpuinfo", "re");
	unsigned long family = 0, model = 0;
	AUTO_FREE char *line = NULL;
	char vendor[32] = "";
	size_t size = 0;

	while (in && !*id && getline(&line, &size, in) > 1) {
		char *value = line;
		const char *key = text_trim(strsep(&value, ":"));
		const char *version = value ? strstr(value, "(pvr ") : NULL;

		if (!value)
			continue;
		if (!strcmp(key, "vendor_id"))
			snprintf(vendor, sizeof(vendor), "%s", text_trim(value));
		else if (!strcmp(key, "cpu family"))
			family = strtoul(value, NULL, 10);
		else if (!strcmp(key, "model"))
			model = strtoul(value, NULL, 10);
		else if (!strcmp(key, "stepping"))
			snprintf(id, EVENT_CPU_ID_SIZE, "%s-%u-%X-%X", vendor, (unsigned int)family,
				 (unsigned int)model, (unsigned int)strtoul(value, NULL, 10));
		else if (version && strlen(version) >= strlen("(pvr 004e 1202)"))
			snprintf(id, EVENT_CPU_ID_SIZE, "0x%.4s%.4s", version + 5, version + 10);
	}
}

const char *event_catalog_cpu_id(struct event_catalog *catalog)
{
	const struct event_pmu *first = event_pmu_of_kind(catalog, 1);

	if (*catalog->cpu_id || catalog->is_foreign)
		return catalog->cpu_id;
	/* Arm's unlike cores have no one ID. */
	if (catalog->family == EVENT_FAMILY_ARM)
		return catalog->core_pmus == 1 ? first->cpu_id : "";
	read_cpu_id(catalog->cpu_id);
	return catalog->cpu_id;
}

const char *event_catalog_cpu_name(struct event_catalog *catalog)
{
	const char *table, *name = "CPU with generic events";
	struct event_row row;

	if (catalog->cpu_name[0])
		return catalog->cpu_name;
	if (!catalog->has_pmu)
		table = "timer";
	else if (!libpfm_describe_cpu(catalog, &table, &name))
		table = "-";
	if (find_type(table, &row))
		name = row.field[DISPLAY_NAME];
	snprintf(catalog->cpu_name, sizeof(catalog->cpu_name), "%s", name);
	return catalog->cpu_name;
}
