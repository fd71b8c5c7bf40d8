/* How many classes a JVM has unloaded. While that stays the same, no method gives way to another. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_UNLOADS_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_UNLOADS_H

#include "libutil/util.h"

struct hotspot_jvm;

/* With so many, a class may have gone and come back, and another have had its place in between. */
#define HOTSPOT_SEVERAL_UNLOADS 2

/* It stays zeroed for a JVM that runs with -XX:-UsePerfData. */
struct hotspot_unloads {
	uint64_t address; /* of the JVM's counter */
	uint64_t count;
	uint64_t read_at;
	uint64_t changed_at; /* the first reading that gave @count */
};

/* Finds the counter, once the JVM's layout is known. */
void hotspot_unloads_open(struct hotspot_jvm *jvm);
void hotspot_unloads_read(struct hotspot_jvm *jvm);

#endif
