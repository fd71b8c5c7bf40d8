/* The events of one CPU: this machine's, or a model named by the user. */
#ifndef EVENTS_CATALOG_H
#define EVENTS_CATALOG_H

#include "events/event.h"

struct event_catalog;

enum event_mask_rule {
	EVENT_MASK_MANDATORY, /* there is one mask */
	EVENT_MASK_EXCLUSIVE, /* exactly one of them */
	EVENT_MASK_BITMASK, /* any combination */
};

struct event_mask {
	const char *name;
	const char *description;
	uint64_t value;
	uint64_t former_value; /* libpfm4's, if we correct it and scripts may still give it; or 0 */
	/* Of the event with this mask alone. Masks of one value may differ in these. */
	uint64_t config;
	uint64_t config1;
	bool is_default;
};

/* What is known of an event before a count and a mask are chosen. */
struct event_info {
	char name[256];
	char description[1024];
	uint64_t code;
	uint64_t min_count;
	uint64_t usual_count;
	bool is_clock;
	bool is_hardware;
	enum event_mask_rule rule;
	bool needs_mask; /* it has no plain meaning, and so no default */
	bool has_narrow_default; /* the default counts less than the name suggests */
	uint64_t default_mask;
	VEC(struct event_mask) masks;
};

/* A zeroed one means this machine. */
struct event_machine {
	const char *cpu_type; /* as in events/data/cpus.txt, libpfm4's name, or a CPU ID */
	const char *cpu_id; /* in place of this machine's, such as GenuineIntel-6-8F-8 */
	const char *json_dir; /* in place of $OPSCOPE_EVENTS_DIR or /etc/opscope/events */
	const char *pmu_dir; /* in place of /sys/bus/event_source/devices */
	const char *tracepoint_dir; /* in place of /sys/kernel/tracing/events */
};

/* Only one may be open at a time, because libpfm4's state is global. */
int event_catalog_open(struct event_catalog **out, const struct event_machine *machine,
		       struct error *err);
/* Accepts NULL. */
void event_catalog_close(struct event_catalog *catalog);

/* The CPU's name, for people to read. It lives as long as @catalog. */
const char *event_catalog_cpu_name(struct event_catalog *catalog);
/* As vendors' event files identify it; empty if unknown. */
const char *event_catalog_cpu_id(struct event_catalog *catalog);
bool event_catalog_has_pmu(const struct event_catalog *catalog);
/* False if neither libpfm4, nor a folder of JSON files, nor perf has a table for the CPU. */
bool event_catalog_has_vendor_events(struct event_catalog *catalog);
/* Their PMUs' names, joined by "and". */
#define EVENT_KINDS_SIZE 128
void event_catalog_name_kinds(const struct event_catalog *catalog, uint32_t core_kinds,
			      char text[EVENT_KINDS_SIZE]);

/* Visits each usable event once, until @visit returns nonzero. @info lives only for the call. */
typedef int (*event_info_fn)(const struct event_info *info, void *ctx, struct error *err);
int event_catalog_for_each(struct event_catalog *catalog, event_info_fn visit, void *ctx,
			   struct error *err);
/* Visits the one event called @name. */
int event_catalog_describe(struct event_catalog *catalog, const char *name, event_info_fn visit,
			   void *ctx, struct error *err);
/* event_list_parse() for the catalog's CPU. */
int event_catalog_parse(struct event_catalog *catalog, struct event_list *list, const char *specs,
			enum event_use use, struct error *err);

#endif
