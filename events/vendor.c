/* Vendors' events and unit masks, from libpfm4.
 *
 * Relocating its tables takes 2 MB and a millisecond, as much as the rest of a short recording, so
 * it is loaded when a name needs it and unloaded with the catalog.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <perfmon/pfmlib_perf_event.h>

#include "events/provider.h"
#include "libutil/text.h"

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"
/* A newer library may know more models than the header that we were built with. */
#define MAX_TABLE_ID (PFM_PMU_MAX + 2048)

#define FUNCTIONS(X)               \
	X(pfm_initialize)          \
	X(pfm_terminate)           \
	X(pfm_strerror)            \
	X(pfm_get_pmu_info)        \
	X(pfm_get_event_next)      \
	X(pfm_find_event)          \
	X(pfm_get_event_info)      \
	X(pfm_get_event_attr_info) \
	X(pfm_get_os_event_encoding)

struct event_vendor {
	void *library; /* NULL if it is not installed */
#define DECLARE(name) __typeof__(name) *(name);
	FUNCTIONS(DECLARE)
	VEC(pfm_pmu_info_t) tables; /* for the CPU's cores, one for each kind */
};

static bool load_library(struct event_vendor *vendor)
{
	vendor->library = dlopen("libpfm.so.4", RTLD_NOW);
	if (!vendor->library)
		return false;
#define RESOLVE(name) vendor->name = dlsym(vendor->library, #name);
	FUNCTIONS(RESOLVE)
	return true;
}

static void find_tables(struct event_vendor *vendor, const struct event_catalog *catalog)
{
	pfm_pmu_info_t fallback = { 0 };

	for (int id = 0; id < MAX_TABLE_ID; id++) {
		pfm_pmu_info_t table = { .size = sizeof(table) };

		if (vendor->pfm_get_pmu_info(id, &table) || !table.is_present ||
		    table.type != PFM_PMU_TYPE_CORE ||
		    (catalog->is_foreign && strcasecmp(table.name, catalog->table) != 0))
			continue;
		/* Intel's architectural events stand beside the model's, which include them. */
		if (id == PFM_PMU_INTEL_X86_ARCH)
			fallback = table;
		else if (vec_push(&vendor->tables, table))
			return;
	}
	if (!vendor->tables.count && fallback.name)
		(void)vec_push(&vendor->tables, fallback);
}

/* NULL if there are no tables for the CPU. */
static struct event_vendor *vendor_of(struct event_catalog *catalog)
{
	struct event_vendor *vendor = catalog->vendor;

	if (!vendor) {
		vendor = catalog->vendor = calloc(1, sizeof(*vendor));
		if (!vendor || !load_library(vendor))
			return NULL;
		if (catalog->is_foreign)
			setenv(FORCE_VARIABLE, catalog->table, 1);
		if (!vendor->pfm_initialize())
			find_tables(vendor, catalog);
		if (catalog->is_foreign)
			unsetenv(FORCE_VARIABLE);
	}
	return vendor->tables.count ? vendor : NULL;
}

void event_vendor_free(struct event_vendor *vendor)
{
	if (!vendor)
		return;
	if (vendor->library) {
		vendor->pfm_terminate();
		dlclose(vendor->library);
	}
	vec_free(&vendor->tables);
	free(vendor);
}

bool event_vendor_table(struct event_catalog *catalog, const char **name, const char **description)
{
	const struct event_vendor *vendor = vendor_of(catalog);

	if (!vendor)
		return false;
	*name = vendor->tables.items[0].name;
	*description = vendor->tables.items[0].desc;
	return true;
}

/* @name with @masks, confined to @table unless it names a table itself. */
static char *qualify(const pfm_pmu_info_t *table, const char *name, const char *masks)
{
	if (strstr(name, "::"))
		return text_format("%s%s", name, masks);
	return text_format("%s::%s%s", table->name, name, masks);
}

/* Returns one of libpfm4's codes. */
static int encode_in(const struct event_vendor *vendor, const pfm_pmu_info_t *table,
		     const char *name, const char *masks, struct perf_event_attr *attr)
{
	pfm_perf_encode_arg_t request = { .attr = attr, .size = sizeof(request) };
	AUTO_FREE char *text = qualify(table, name, masks);

	memset(attr, 0, sizeof(*attr));
	if (!text)
		return PFM_ERR_NOMEM;
	return vendor->pfm_get_os_event_encoding(text, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						 &request);
}

static int read_masks(const struct event_vendor *vendor, const pfm_event_info_t *event,
		      struct event_info *info)
{
	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t attr = { .size = sizeof(attr) };

		if (vendor->pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &attr) ||
		    attr.type != PFM_ATTR_UMASK)
			continue;
		if (vec_push(&info->masks, (struct event_mask){ attr.name, attr.desc ?: attr.name,
								attr.code, attr.is_dfl }))
			return -ENOMEM;
	}
	return 0;
}

struct trial {
	const struct event_vendor *vendor;
	const pfm_pmu_info_t *table;
	struct event_info *info;
};

/* Whether to take @mask, given the bits that are taken so far. */
typedef bool (*mask_filter)(const struct event_mask *mask, uint64_t taken);

static bool is_default(const struct event_mask *mask, uint64_t taken)
{
	return mask->is_default;
}

static bool is_new_bit(const struct event_mask *mask, uint64_t taken)
{
	return __builtin_popcountll(mask->value) == 1 && !(taken & mask->value);
}

/* How many masks @filter takes; 0 if libpfm4 refuses them together. */
static size_t try_masks(const struct trial *trial, mask_filter filter)
{
	struct perf_event_attr attr;
	size_t used = 0, count = 0;
	char masks[4096] = "";
	uint64_t taken = 0;

	vec_for_each(mask, &trial->info->masks) {
		if (!filter(mask, taken) || used >= sizeof(masks))
			continue;
		taken |= mask->value;
		used += snprintf(masks + used, sizeof(masks) - used, ":%s", mask->name);
		count++;
	}
	return count && !encode_in(trial->vendor, trial->table, trial->info->name, masks, &attr) ?
		       count :
		       0;
}

/* libpfm4 marks a default in each group of masks, even where two groups exclude each other. It
 * leaves many events with none, but OProfile's users and Eclipse count on one: every bit of a
 * bitmask, otherwise the first mask that works alone.
 */
static void settle_default(const struct trial *trial)
{
	struct event_info *info = trial->info;
	bool settled = try_masks(trial, is_default);

	for (size_t i = info->masks.count; !settled && i--;) {
		info->masks.items[i].is_default = false;
		settled = try_masks(trial, is_default);
	}
	vec_for_each(mask, &info->masks) {
		if (!settled && info->rule == EVENT_MASK_BITMASK) {
			mask->is_default = is_new_bit(mask, info->default_mask);
		} else if (!settled) {
			mask->is_default = true;
			mask->is_default = settled = try_masks(trial, is_default);
		}
		if (mask->is_default)
			info->default_mask |= mask->value;
	}
}

/* Upper case, after any "table::". libpfm4's own spelling would turn an event that it holds equal
 * to another into that one, and a report could not be asked for the name that was typed.
 */
static void spell(const char *typed, struct event_info *info)
{
	char *colons;

	snprintf(info->name, sizeof(info->name), "%s", typed);
	colons = strstr(info->name, "::");
	for (char *at = colons ?: info->name; *at; at++)
		*at = (char)toupper((unsigned char)*at);
}

static int find_in(const struct event_vendor *vendor, const pfm_pmu_info_t *table, const char *name,
		   struct event_info *info, struct error *err)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	const struct trial trial = { vendor, table, info };
	AUTO_FREE char *bare = qualify(table, name, "");
	int index;

	if (!bare)
		return error_nomem(err);
	*strchrnul(bare, '.') = '\0';
	index = vendor->pfm_find_event(bare);
	if (index < 0 || vendor->pfm_get_event_info(index, PFM_OS_NONE, &event))
		return -ENOENT;
	spell(name, info);
	snprintf(info->description, sizeof(info->description), "%s", event.desc ?: event.name);
	info->code = event.code;
	event_info_set_hardware(info);
	/* Masks and modifiers that are part of the name, as in UOPS_ISSUED.ANY.c=1, are final. */
	if (strchr(name, '.'))
		return 0;
	if (read_masks(vendor, &event, info))
		return error_nomem(err);
	if (info->masks.count > 1)
		info->rule = try_masks(&trial, is_new_bit) > 1 ? EVENT_MASK_BITMASK :
								 EVENT_MASK_EXCLUSIVE;
	settle_default(&trial);
	return 0;
}

static int vendor_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		       struct error *err)
{
	/* A slash marks an event of sysfs, and a lone colon a tracepoint. */
	bool is_other = strchr(name, '/') || (strchr(name, ':') && !strstr(name, "::"));
	const struct event_vendor *vendor = is_other ? NULL : vendor_of(catalog);

	for (size_t i = 0; vendor && i < vendor->tables.count; i++) {
		int ret = find_in(vendor, &vendor->tables.items[i], name, info, err);

		if (ret != -ENOENT)
			return ret;
	}
	return -ENOENT;
}

static int add_attr(const struct event_catalog *catalog, const struct perf_event_attr *attr,
		    struct event *event, struct error *err)
{
	struct event_encoding encoding = { .type = attr->type,
					   .config = attr->config,
					   .config1 = attr->config1,
					   .config2 = attr->config2 };

	if (attr->exclude_kernel || attr->exclude_user)
		return error_set(
			err, EINVAL,
			"choose kernel or user code with the last two fields, not with a modifier");
	vec_for_each(known, &event->encodings)
		if (known->type == attr->type)
			return 0;
	return event_add_encoding(event, encoding, event_pmu_of_type(catalog, attr->type), err);
}

static int vendor_encode(struct event_catalog *catalog, const char *name, const char *masks,
			 struct event *event, struct error *err)
{
	const struct event_vendor *vendor = catalog->vendor;
	int failure = PFM_ERR_NOTFOUND;

	vec_for_each(table, &vendor->tables) {
		struct perf_event_attr attr;
		int code = encode_in(vendor, table, name, masks, &attr);
		int ret = code ? 0 : add_attr(catalog, &attr, event, err);

		if (ret)
			return ret;
		if (code && code != PFM_ERR_NOTFOUND)
			failure = code;
	}
	if (event->encodings.count)
		return 0;
	error_format(err, 0, "%s%s%s", masks + !!*masks, *masks ? ": " : "",
		     vendor->pfm_strerror(failure));
	error_remedy(err, "`ophelp --describe %.*s` shows its unit masks.", (int)strcspn(name, "."),
		     name);
	return -EINVAL;
}

static int vendor_list(struct event_catalog *catalog, struct event_listing *listing,
		       struct error *err)
{
	const struct event_vendor *vendor = catalog->has_pmu ? vendor_of(catalog) : NULL;
	int ret = 0;

	for (size_t i = 0; vendor && i < vendor->tables.count; i++) {
		for (int index = vendor->tables.items[i].first_event; index >= 0 && !ret;
		     index = vendor->pfm_get_event_next(index)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (!vendor->pfm_get_event_info(index, PFM_OS_NONE, &event))
				ret = event_listing_add(listing, event.name, err);
		}
	}
	return ret;
}

const struct event_provider event_provider_vendor = { vendor_find, vendor_encode, vendor_list };
