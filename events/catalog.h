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
	uint64_t default_mask;
	VEC(struct event_mask) masks;
};

/* A zeroed one means this machine. */
struct event_machine {
	const char *cpu_type; /* a name or number of events/data/cpus.txt, or libpfm4's name */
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
bool event_catalog_has_pmu(const struct event_catalog *catalog);
/* False if the installed libpfm4 has no table for the CPU. */
bool event_catalog_has_vendor_events(struct event_catalog *catalog);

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
