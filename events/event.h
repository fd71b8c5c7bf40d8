/* From what a user types, NAME:count:unitmask:kernel:user, to what the kernel counts. */
#ifndef EVENTS_EVENT_H
#define EVENTS_EVENT_H

#include <linux/perf_event.h>

#include "libutil/parse.h"

#define EVENT_MAX_SAMPLED 8

/* An event that the kernel opens only in a group that another one leads. */
enum event_leader {
	EVENT_LEADER_NONE,
	EVENT_LEADER_SLOTS, /* always */
	EVENT_LEADER_LOADS_AUX, /* if its samples have PERF_SAMPLE_DATA_SRC */
};

enum event_addresses {
	EVENT_ADDRESSES_POSSIBLE,
	EVENT_ADDRESSES_IF_PRECISE,
	EVENT_ADDRESSES_THROUGH_IBS, /* if precise, which takes a period that IBS can count */
	EVENT_ADDRESSES_NEVER,
};

/* An event's encoding for one PMU. A hybrid CPU has a PMU for each kind of core. */
struct event_encoding {
	uint32_t type;
	uint64_t config;
	uint64_t config1;
	uint64_t config2;
	uint8_t precise; /* the highest precise_ip worth asking for */
	bool is_uncore; /* it counts for a package, never for a task */
	bool needs_cpu; /* it does not name its PMU: the CPU that it is opened on chooses that */
	uint32_t core_kind; /* a bit of its own for each kind of core; 0 for any other PMU */
	enum event_addresses addresses; /* whether its samples have data addresses */
	enum event_leader leader;
	uint64_t leader_config; /* of the same type */
	struct id_list cpus; /* where this PMU is; empty for everywhere */
};

struct event {
	char *name; /* in its usual spelling, without the other fields */
	char *description;
	char *mask_description; /* NULL if the event has no unit masks */
	char *mask_name; /* NULL unless unit_mask alone would not tell which mask it is */
	char *note; /* what the user must know to read its counts rightly; or NULL */
	uint64_t count; /* events for each sample; 0 when only counting */
	uint64_t min_count;
	uint64_t unit_mask;
	uint64_t code; /* the vendor's number for it, or else the kernel's */
	uint8_t qualifiers; /* how many of mask, kernel and user were given */
	bool kernel;
	bool user;
	bool is_clock; /* counts nanoseconds */
	bool is_hardware; /* counted by a PMU, so it can skid and be multiplexed */
	bool names_pmu; /* as in cpu_core/cycles/ */
	uint32_t core_kinds; /* those that count it */
	uint32_t missing_kinds; /* those of a hybrid CPU that do not */
	VEC(struct event_encoding) encodings;
};

struct event_list {
	struct event *items;
	size_t count;
	size_t capacity;
};

enum event_use {
	EVENT_SAMPLING, /* NAME[:count[:mask[:kernel[:user]]]] */
	EVENT_COUNTING, /* NAME[:mask[:kernel[:user]]], or all five fields */
};

/* Appends the events of @specs, a comma list. "default" is the CPU's cycle event, or cpu-clock
 * on a machine with no PMU.
 */
int event_list_parse(struct event_list *list, const char *specs, enum event_use use,
		     struct error *err);
void event_list_free(struct event_list *list);
/* All five fields, in a form that parses to the same event. The caller frees it. */
char *event_spec(const struct event *event);
/* The name and the qualifiers that were given, as ocount shows them. The caller frees it. */
char *event_label(const struct event *event);

struct event_generic {
	char name[32];
	char description[96];
};

/* What the kernel's generic event with this encoding is called; false if it is not one. */
bool event_generic_find(uint32_t type, uint64_t config, struct event_generic *out);

/* Zeroes @attr and fills in its size, encoding and privilege levels. For an event with a count it
 * also asks for precise samples; event_open() settles for what the CPU gives.
 */
void event_fill_attr(const struct event *event, const struct event_encoding *encoding,
		     struct perf_event_attr *attr);
bool event_needs_leader(const struct event_encoding *encoding, const struct perf_event_attr *attr);
/* The attributes of the counter that must lead @member, which is a counter of @encoding. */
void event_fill_leader(const struct event_encoding *encoding, const struct perf_event_attr *member,
		       struct perf_event_attr *attr);
/* The count to give the kernel. It differs from @event's by less than 16. */
uint64_t event_period(const struct event *event, const struct event_encoding *encoding,
		      bool wants_addresses);
/* False if its samples are known to lack data addresses. */
bool event_gives_addresses(const struct event *event, bool is_precise);
/* Whether it is one of the kernel's own about switching tasks. This note takes the name of one. */
bool event_is_schedulers(const struct event *event);
#define EVENT_UNSEEN_IN_USER_SPACE "%s happen only in the kernel, so in user space there are none"

#endif
