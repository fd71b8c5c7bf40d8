/* The PMUs that the kernel shows in sysfs. */
#include "events/provider.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* Level 3 adds randomisation, and on many CPUs confines the event to one counter. */
#define MAX_PRECISE 2
#define MAX_CPU_LIST_BYTES 65536

static long read_number(const struct event_catalog *catalog, const char *pmu, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s", catalog->pmu_dir, pmu, file);
	return file_read_long(path, -1);
}

/* False if there is no such file. The list is empty while all of its CPUs are offline. */
static bool read_cpus(int dir, const char *pmu, const char *file, struct id_list *cpus)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", pmu, file);
	if (file_read(dir, path, MAX_CPU_LIST_BYTES, &text, NULL, &ignored))
		return false;
	parse_id_list(text, MAX_CPU_ID, "a CPU", cpus, &ignored);
	return true;
}

static int add_pmu(int dir, const char *name, void *ctx, struct error *err)
{
	struct event_catalog *catalog = ctx;
	long type = read_number(catalog, name, "type");
	struct event_pmu pmu = { .type = type };

	if (type < 0)
		return 0;
	if (read_cpus(dir, name, "cpus", &pmu.cpus)) {
		if (!pmu.cpus.count)
			return 0;
		pmu.is_core = true;
	} else if (!strcmp(name, "cpu") || !strcmp(name, "cpum_cf")) {
		pmu.is_core = true;
	} else {
		pmu.is_uncore = read_cpus(dir, name, "cpumask", &pmu.cpus);
	}
	if (pmu.is_core) {
		long precise = read_number(catalog, name, "caps/max_precise");

		pmu.precise = MIN(MAX(precise, 0), MAX_PRECISE);
	}
	pmu.name = strdup(name);
	if (!pmu.name || vec_push(&catalog->pmus, pmu)) {
		free(pmu.name);
		vec_free(&pmu.cpus);
		return error_nomem(err);
	}
	catalog->core_pmus += pmu.is_core;
	return 0;
}

int event_pmus_read(struct event_catalog *catalog, struct error *err)
{
	int ret = file_for_each(AT_FDCWD, catalog->pmu_dir, add_pmu, catalog, err);

	catalog->has_pmu = catalog->core_pmus;
	/* Software events need no sysfs, which a container may lack. */
	return ret == -ENOMEM ? ret : 0;
}

void event_pmus_free(struct event_catalog *catalog)
{
	vec_for_each(pmu, &catalog->pmus) {
		free(pmu->name);
		vec_free(&pmu->cpus);
	}
	vec_free(&catalog->pmus);
}

const struct event_pmu *event_pmu_of_type(const struct event_catalog *catalog, uint32_t type)
{
	vec_for_each(pmu, &catalog->pmus)
		if (pmu->type == type)
			return pmu;
	return NULL;
}

int event_add_encoding(struct event *event, struct event_encoding encoding,
		       const struct event_pmu *pmu, struct error *err)
{
	struct event_encoding *added;

	if (vec_push(&event->encodings, encoding))
		return error_nomem(err);
	if (!pmu)
		return 0;
	added = &event->encodings.items[event->encodings.count - 1];
	added->precise = pmu->precise;
	added->is_uncore = pmu->is_uncore;
	vec_for_each(cpu, &pmu->cpus)
		if (vec_push(&added->cpus, *cpu))
			return error_nomem(err);
	return 0;
}
