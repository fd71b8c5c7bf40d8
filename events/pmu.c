/* The PMUs that the kernel shows in sysfs, or that a foreign CPU would have. */
#include "events/provider.h"
#include "events/table.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* Level 3 adds randomisation, and on many CPUs confines the event to one counter. */
#define MAX_PRECISE 2
#define MAX_FILE_BYTES 65536
#define MAX_CORE_KINDS 32

enum {
	FORMAT_TERM,
	FORMAT_FAMILY,
	FORMAT_TEXT,
	FORMAT_FIELDS
};

/* NULL if there is no such file. The caller frees it. */
static char *read_text(const char *dir, const char *file)
{
	AUTO_FREE char *path = text_format("%s/%s", dir, file);
	struct error ignored;
	char *text;

	if (!path || file_read(AT_FDCWD, path, MAX_FILE_BYTES, &text, NULL, &ignored))
		return NULL;
	return text;
}

static long read_number(const struct event_pmu *pmu, const char *file, long otherwise)
{
	AUTO_FREE char *text = read_text(pmu->dir, file);

	return text ? strtol(text, NULL, 0) : otherwise;
}

/* False if there is no such file. The list is empty while all of its CPUs are offline. */
static bool read_cpus(struct event_pmu *pmu, const char *file)
{
	AUTO_FREE char *text = read_text(pmu->dir, file);
	struct error ignored;

	if (text)
		parse_id_list(text, MAX_CPU_ID, "a CPU", &pmu->cpus, &ignored);
	return text;
}

static void read_arm_id(struct event_catalog *catalog, struct event_pmu *pmu)
{
	AUTO_FREE char *text = NULL;
	char file[80];

	snprintf(file, sizeof(file), "devices/system/cpu/cpu%u/regs/identification/midr_el1",
		 pmu->cpus.items[0]);
	text = read_text(catalog->sysfs, file);
	if (!text)
		return;
	snprintf(pmu->cpu_id, sizeof(pmu->cpu_id), "%s", text_trim(text));
	catalog->family = EVENT_FAMILY_ARM;
}

static void pmu_free(struct event_pmu *pmu)
{
	vec_for_each(format, &pmu->formats) {
		free(format->term);
		free(format->text);
	}
	vec_free(&pmu->formats);
	vec_free(&pmu->cpus);
	free(pmu->name);
	free(pmu->dir);
}

/* False if it is of no use. */
static bool describe(struct event_catalog *catalog, struct event_pmu *pmu)
{
	bool is_core = !strcmp(pmu->name, "cpu") || !strcmp(pmu->name, "cpum_cf");
	long type = read_number(pmu, "type", -1);

	if (type < 0)
		return false;
	pmu->type = type;
	if (read_cpus(pmu, "cpus")) {
		if (!pmu->cpus.count)
			return false;
		is_core = true;
		read_arm_id(catalog, pmu);
	} else if (!is_core) {
		pmu->is_uncore = read_cpus(pmu, "cpumask");
	}
	if (is_core) {
		if (catalog->core_pmus == MAX_CORE_KINDS)
			return false;
		pmu->core_kind = 1U << catalog->core_pmus++;
	}
	pmu->is_ibs = text_starts_with(pmu->name, "ibs_");
	if (pmu->is_ibs)
		catalog->has_ibs = true;
	return true;
}

static int add_pmu(int dir, const char *name, void *ctx, struct error *err)
{
	struct event_catalog *catalog = ctx;
	struct event_pmu pmu = {
		.name = strdup(name),
		.dir = text_format("%s/%s", catalog->pmu_dir, name),
	};
	int ret = 0;

	if (!pmu.name || !pmu.dir || vec_reserve(&catalog->pmus, catalog->pmus.count + 1))
		ret = error_nomem(err);
	else if (describe(catalog, &pmu))
		return vec_push(&catalog->pmus, pmu);
	pmu_free(&pmu);
	return ret;
}

/* Only x86 refuses a precision that it lacks, in x86_pmu_hw_config(). Arm's and POWER's drivers
 * never read precise_ip, so there an event that opens with it still skids.
 */
static uint8_t precision_of(const struct event_catalog *catalog, const struct event_pmu *pmu)
{
	long most;

	if (pmu->is_ibs)
		return MAX_PRECISE;
	if (!pmu->core_kind || catalog->family != EVENT_FAMILY_X86)
		return 0;
	most = read_number(pmu, "caps/max_precise", MAX_PRECISE);
	return MIN(MAX(most, 0), MAX_PRECISE);
}

int event_pmus_read(struct event_catalog *catalog, struct error *err)
{
	int ret;

	catalog->family = EVENT_HOST_FAMILY;
	ret = file_for_each(AT_FDCWD, catalog->pmu_dir, add_pmu, catalog, err);
	vec_for_each(pmu, &catalog->pmus)
		pmu->precise = precision_of(catalog, pmu);
	catalog->has_pmu = catalog->core_pmus;
	/* Software events need no sysfs, which a container may lack. */
	return ret == -ENOMEM ? ret : 0;
}

static int make_up_formats(struct event_pmu *pmu, enum event_family family)
{
	struct event_row row;

	event_table_for_each(&row, event_table_formats, FORMAT_FIELDS) {
		struct event_format *format;

		if (strcmp(row.field[FORMAT_FAMILY], event_family_name(family)) != 0)
			continue;
		if (vec_push(&pmu->formats, (struct event_format){ 0 }))
			return -ENOMEM;
		format = &pmu->formats.items[pmu->formats.count - 1];
		format->term = strdup(row.field[FORMAT_TERM]);
		format->text = strdup(row.field[FORMAT_TEXT]);
		if (!format->term || !format->text)
			return -ENOMEM;
	}
	return 0;
}

int event_pmus_make_up(struct event_catalog *catalog, const char *const *names, size_t count,
		       struct error *err)
{
	event_pmus_free(catalog);
	for (size_t i = 0; i < count; i++) {
		struct event_pmu pmu = {
			.name = strdup(names[i]),
			.type = i ? PERF_TYPE_MAX + i : PERF_TYPE_RAW,
			.core_kind = 1U << i,
		};

		if (!pmu.name || make_up_formats(&pmu, catalog->family) ||
		    vec_push(&catalog->pmus, pmu)) {
			pmu_free(&pmu);
			return error_nomem(err);
		}
		catalog->core_pmus++;
	}
	return 0;
}

void event_pmus_free(struct event_catalog *catalog)
{
	vec_for_each(pmu, &catalog->pmus)
		pmu_free(pmu);
	vec_free(&catalog->pmus);
	catalog->core_pmus = 0;
}

struct event_pmu *event_pmu_named(const struct event_catalog *catalog, const char *name)
{
	vec_for_each(pmu, &catalog->pmus)
		if (!strcasecmp(pmu->name, name))
			return pmu;
	return NULL;
}

struct event_pmu *event_pmu_of_type(const struct event_catalog *catalog, uint32_t type)
{
	vec_for_each(pmu, &catalog->pmus)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

struct event_pmu *event_pmu_of_kind(const struct event_catalog *catalog, uint32_t core_kind)
{
	vec_for_each(pmu, &catalog->pmus)
		if (pmu->core_kind & core_kind)
			return pmu;
	return NULL;
}
