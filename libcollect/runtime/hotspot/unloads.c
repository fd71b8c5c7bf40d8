/* The counter is one of those that jstat shows. They are a list of named entries. */
#include "libcollect/runtime/hotspot/unloads.h"

#include "libcollect/machine.h"
#include "libcollect/runtime/hotspot/jvm.h"

#define COUNTER_NAME "java.cls.unloadedClasses"
#define MOST_COUNTERS 4096
/* A JVM that unloaded a class this soon before it was last read is taken to have gone on doing so. */
#define HABIT_NS NS_PER_SEC

static bool is_wanted(struct hotspot_jvm *jvm, uint64_t entry)
{
	uint64_t at = entry + hotspot_get(jvm, entry, HS_COUNTER_NAME_OFFSET);
	char name[sizeof(COUNTER_NAME)];

	return hotspot_read_string(&jvm->pages, at, name, sizeof(name)) &&
	       !strcmp(name, COUNTER_NAME);
}

void hotspot_unloads_open(struct hotspot_jvm *jvm)
{
	uint64_t list = hotspot_get(jvm, 0, HS_COUNTERS);
	uint64_t count = list ? hotspot_get(jvm, list, HS_COUNTERS_COUNT) : 0;
	uint64_t entry = list + hotspot_get(jvm, list, HS_COUNTERS_FIRST_OFFSET);

	for (size_t i = 0; i < MIN(count, MOST_COUNTERS); i++) {
		if (is_wanted(jvm, entry)) {
			jvm->unloads.address =
				entry + hotspot_get(jvm, entry, HS_COUNTER_DATA_OFFSET);
			return;
		}
		entry += hotspot_get(jvm, entry, HS_COUNTER_LENGTH);
	}
}

void hotspot_unloads_read(struct hotspot_jvm *jvm)
{
	struct hotspot_unloads *unloads = &jvm->unloads;
	uint64_t count = unloads->count;

	if (!unloads->address)
		return;
	if (!memory_read(&jvm->pages.memory, unloads->address, &count, sizeof(count))) {
		unloads->address = 0;
		if (unloads->count && unloads->changed_at + HABIT_NS > unloads->read_at)
			count = unloads->count + HOTSPOT_SEVERAL_UNLOADS;
	}
	unloads->read_at = machine_clock();
	if (count != unloads->count)
		unloads->changed_at = unloads->read_at;
	unloads->count = count;
}
