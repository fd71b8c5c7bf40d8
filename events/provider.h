/* Inside the library: the catalog, and the providers that each know one kind of event. */
#ifndef EVENTS_PROVIDER_H
#define EVENTS_PROVIDER_H

#include "events/catalog.h"

struct event_listing;
struct event_vendor;

/* A folder of /sys/bus/event_source/devices. */
struct event_pmu {
	char *name;
	uint32_t type;
	bool is_core;
	bool is_uncore;
	uint8_t precise;
	struct id_list cpus;
};

struct event_catalog {
	const char *pmu_dir;
	const char *tracepoint_dir;
	bool is_foreign; /* a model that the user named: this machine's PMUs say nothing about it */
	bool has_pmu;
	char family[16]; /* as in events/data/cpus.txt */
	char table[64]; /* libpfm4's name for a foreign CPU */
	char cpu_name[128];
	VEC(struct event_pmu) pmus;
	size_t core_pmus;
	struct event_vendor *vendor; /* libpfm4, once it has been needed */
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
extern const struct event_provider event_provider_raw;
extern const struct event_provider event_provider_sysfs;
extern const struct event_provider event_provider_tracepoint;
extern const struct event_provider event_provider_vendor;

/* catalog.c */
int event_catalog_find(struct event_catalog *catalog, const char *name, struct event_info *info,
		       const struct event_provider **provider, struct error *err);
/* Says that @name is no event, and which are nearest. */
int event_catalog_unknown(struct event_catalog *catalog, const char *name, struct error *err);
int event_listing_add(struct event_listing *listing, const char *name, struct error *err);
/* Sets the counts of a hardware event that no data file describes. */
void event_info_set_hardware(struct event_info *info);

/* cpu.c */
int event_cpu_choose(struct event_catalog *catalog, const char *type, struct error *err);

/* pmu.c */
int event_pmus_read(struct event_catalog *catalog, struct error *err);
void event_pmus_free(struct event_catalog *catalog);
/* The PMU that serves @type, or NULL. */
const struct event_pmu *event_pmu_of_type(const struct event_catalog *catalog, uint32_t type);
/* Adds @encoding, with the CPUs and precision of @pmu, which may be NULL. */
int event_add_encoding(struct event *event, struct event_encoding encoding,
		       const struct event_pmu *pmu, struct error *err);

/* mask.c: sets @event's mask from @text (NULL: the default), and *@names for encode(). */
int event_mask_choose(const struct event_info *info, const char *text, struct event *event,
		      char **names, struct error *err);

/* vendor.c */
/* libpfm4's name and description of the CPU; false if it has no table. */
bool event_vendor_table(struct event_catalog *catalog, const char **name, const char **description);
void event_vendor_free(struct event_vendor *vendor);

#endif
