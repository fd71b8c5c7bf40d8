/* Inside the library: the catalog, and the providers that each know one kind of event. */
#ifndef EVENTS_PROVIDER_H
#define EVENTS_PROVIDER_H

#include <limits.h>

#include "events/catalog.h"

#define EVENT_NAME_SIZE sizeof(((struct event_info *)0)->name)
#define EVENT_CPU_ID_SIZE 64
/* IBS leaves out the low four bits of a period: see perf_ibs_init(). */
#define EVENT_IBS_PERIOD_STEP 16

struct event_listing;
struct libpfm;
struct vendor_table;

enum event_family {
	EVENT_FAMILY_OTHER,
	EVENT_FAMILY_X86,
	EVENT_FAMILY_ARM,
	EVENT_FAMILY_POWER,
};

#if defined(__x86_64__) || defined(__i386__)
#define EVENT_HOST_FAMILY EVENT_FAMILY_X86
#elif defined(__aarch64__) || defined(__arm__)
#define EVENT_HOST_FAMILY EVENT_FAMILY_ARM
#elif defined(__powerpc__)
#define EVENT_HOST_FAMILY EVENT_FAMILY_POWER
#else
#define EVENT_HOST_FAMILY EVENT_FAMILY_OTHER
#endif

/* The bits that take a term's value, lowest first. */
struct event_format {
	char *term;
	char *text; /* such as config:0-7,32-35 */
};

struct event_pmu {
	char *name;
	char *dir; /* in /sys/bus/event_source/devices; NULL for a foreign CPU's */
	uint32_t type;
	uint32_t core_kind; /* as in struct event_encoding */
	bool is_uncore;
	bool is_ibs;
	uint8_t precise;
	struct id_list cpus;
	VEC(struct event_format) formats; /* read when they are first needed */
	char cpu_id[EVENT_CPU_ID_SIZE]; /* on Arm, where each kind of core has its own */
};

struct event_catalog {
	char sysfs[PATH_MAX];
	char pmu_dir[PATH_MAX];
	const char *tracepoint_dir;
	const char *json_dir; /* NULL for the usual one, which need not exist */
	bool is_foreign; /* a model that the user named: this machine's PMUs say nothing about it */
	bool has_pmu;
	bool has_ibs;
	enum event_family family;
	char table[64]; /* libpfm4's name for a foreign CPU */
	char cpu_name[128];
	char cpu_id[EVENT_CPU_ID_SIZE];
	VEC(struct event_pmu) pmus;
	size_t core_pmus;
	/* Each is loaded when it is first needed. */
	struct libpfm *libpfm;
	struct vendor_table *json_table;
	struct vendor_table *perf_table;
};

struct event_provider {
	/* Fills the zeroed @info. -ENOENT, with nothing in @err, if @name is not one of its own. */
	int (*find)(struct event_catalog *catalog, const char *name, struct event_info *info,
		    struct error *err);
	/* Adds the encodings of the event that find() called @name. @masks is "" or ":A:B". */
	int (*encode)(struct event_catalog *catalog, const char *name, const char *masks,
		      struct event *event, struct error *err);
	/* Passes each name to event_listing_add(). NULL if its events cannot be listed. */
	int (*list)(struct event_catalog *catalog, struct event_listing *listing,
		    struct error *err);
};

extern const struct event_provider event_provider_alias;
extern const struct event_provider event_provider_generic;
extern const struct event_provider event_provider_json;
extern const struct event_provider event_provider_libpfm;
extern const struct event_provider event_provider_perf;
extern const struct event_provider event_provider_raw;
extern const struct event_provider event_provider_sysfs;
extern const struct event_provider event_provider_tracepoint;

/* catalog.c */
/* Starts zeroed. The caller frees info.masks. */
struct event_lookup {
	const struct event_provider *provider;
	size_t asked; /* how many providers; another call goes on with the next */
	struct event_info info;
};

int event_catalog_find(struct event_catalog *catalog, const char *name, struct event_lookup *found,
		       struct error *err);
int event_listing_add(struct event_listing *listing, const char *name, struct error *err);
/* Sets the counts of a hardware event that no data file describes. */
void event_info_set_hardware(struct event_info *info);

/* suggest.c: says that @name is no event, and which are nearest. Returns -ENOENT. */
int event_catalog_unknown(struct event_catalog *catalog, const char *name, struct error *err);

/* cpu.c */
int event_cpu_choose(struct event_catalog *catalog, const char *type, struct error *err);
/* As events/data spells it. */
const char *event_family_name(enum event_family family);

/* event.c */
void event_free(struct event *event);
/* Adds @encoding, with what follows from @pmu, which may be NULL. */
int event_add_encoding(struct event *event, struct event_encoding encoding,
		       const struct event_pmu *pmu, struct error *err);
void event_drop_encoding(struct event *event, size_t index);
int event_add_note(struct event *event, struct error *err, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* generic.c: adds @plain, which is generic or raw, for each kind of core. */
int event_add_for_cores(const struct event_catalog *catalog, struct event_encoding plain,
			struct event *event, struct error *err);

/* fit.c: makes an encoded event one that this machine's PMUs take, or says why it cannot be. */
int event_fit(struct event_catalog *catalog, struct event *event, bool is_plain, struct error *err);

/* pmu.c */
int event_pmus_read(struct event_catalog *catalog, struct error *err);
/* Gives a foreign CPU core PMUs of these names, in place of those that it had. */
int event_pmus_make_up(struct event_catalog *catalog, const char *const *names, size_t count,
		       struct error *err);
void event_pmus_free(struct event_catalog *catalog);
/* These give NULL if there is none. */
struct event_pmu *event_pmu_named(const struct event_catalog *catalog, const char *name);
struct event_pmu *event_pmu_of_type(const struct event_catalog *catalog, uint32_t type);
struct event_pmu *event_pmu_of_kind(const struct event_catalog *catalog, uint32_t core_kind);

/* terms.c */
/* The format of @term, or NULL. */
const char *event_pmu_format(struct event_pmu *pmu, const char *term);
/* @terms is a comma list of TERM=VALUE, or TERM for TERM=1. */
int event_terms_apply(struct event_pmu *pmu, const char *terms, struct event_encoding *encoding,
		      struct error *err);
/* Applies the terms of the event that @pmu's folder calls @name, in any letter case, and gives the
 * folder's @spelling unless that is NULL. -ENOENT if there is none.
 */
int event_terms_apply_named(struct event_pmu *pmu, const char *name, char spelling[NAME_MAX + 1],
			    struct event_encoding *encoding, struct error *err);

/* mask.c: sets @event's mask from @text (NULL: the default), and *@names for encode(). */
struct event_mask_request {
	const char *text;
	bool keeps_name; /* its number would mean another mask to an earlier provider */
	char *names; /* the result, which the caller frees */
	bool is_default; /* also a result */
};

int event_mask_choose(const struct event_info *info, struct event_mask_request *request,
		      struct event *event, struct error *err);
/* In any letter case, and with dots and underscores alike. NULL if there is none. */
struct event_mask *event_mask_named(const struct event_info *info, const char *name, size_t length);

/* plain.c: settles the default, given the masks, their rule, and any that the vendor marks. */
void event_mask_settle_default(struct event_info *info);

/* vendor/libpfm.c */
/* libpfm4's name and description of the CPU; false if it has no table. */
bool libpfm_describe_cpu(struct event_catalog *catalog, const char **name,
			 const char **description);
void libpfm_free(struct libpfm *libpfm);

/* vendor/table.c */
bool vendor_tables_have_events(struct event_catalog *catalog);
void vendor_table_free(struct vendor_table *table);

#endif
