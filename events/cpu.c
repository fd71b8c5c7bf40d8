/* Which CPU a catalog is for, and what it is called. */
#include <stdio.h>

#include "events/provider.h"
#include "events/table.h"

enum {
	TYPE,
	NUMBER,
	TABLE,
	FAMILY,
	DISPLAY_NAME,
	CPU_FIELDS
};

static bool row_is_called(const struct event_row *row, const char *type)
{
	const char *model = strchr(row->field[TYPE], '/');

	return strcmp(type, "-") != 0 &&
	       (!strcasecmp(type, row->field[TYPE]) || !strcmp(type, row->field[NUMBER]) ||
		!strcasecmp(type, row->field[TABLE]) || (model && !strcasecmp(type, model + 1)));
}

static bool find_type(const char *type, struct event_row *row)
{
	event_table_for_each(row, event_table_cpus, CPU_FIELDS)
		if (row_is_called(row, type))
			return true;
	return false;
}

int event_cpu_choose(struct event_catalog *catalog, const char *type, struct error *err)
{
	const char *table, *description;
	struct event_row row;

	catalog->is_foreign = true;
	if (find_type(type, &row)) {
		snprintf(catalog->table, sizeof(catalog->table), "%s", row.field[TABLE]);
		snprintf(catalog->family, sizeof(catalog->family), "%s", row.field[FAMILY]);
		snprintf(catalog->cpu_name, sizeof(catalog->cpu_name), "%s",
			 row.field[DISPLAY_NAME]);
		catalog->has_pmu = strcmp(row.field[FAMILY], "-") != 0;
		return 0;
	}
	/* libpfm4 may be newer than our list. */
	snprintf(catalog->table, sizeof(catalog->table), "%s", type);
	catalog->has_pmu = true;
	if (event_vendor_table(catalog, &table, &description))
		return 0;
	error_format(err, 0, "unknown CPU type \"%s\"", type);
	error_remedy(
		err,
		"Give a type such as i386/skylake, x86-64/zen3, arm/armv8-ca57 or ppc64/power9, or libpfm4's name for the PMU.");
	return -EINVAL;
}

const char *event_catalog_cpu_name(struct event_catalog *catalog)
{
	const char *table, *name = "CPU with generic events";
	struct event_row row;

	if (catalog->cpu_name[0])
		return catalog->cpu_name;
	if (!catalog->has_pmu)
		table = "timer";
	else if (!event_vendor_table(catalog, &table, &name))
		table = "-";
	if (find_type(table, &row))
		name = row.field[DISPLAY_NAME];
	snprintf(catalog->cpu_name, sizeof(catalog->cpu_name), "%s", name);
	return catalog->cpu_name;
}
