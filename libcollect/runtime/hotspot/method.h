/* A Method's name, source file and lines. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_METHOD_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_METHOD_H

#include "libcollect/runtime/hotspot/tenure.h"

struct hotspot_line {
	uint16_t bci; /* the index of its first bytecode */
	uint16_t number;
};

struct hotspot_method {
	struct runtime_function *function;
	struct hotspot_range bytecodes; /* empty if it is native */
	uint64_t identity; /* a hash of those, and of its names */
	struct hotspot_tenure tenure;
	size_t line_count;
	struct hotspot_line lines[];
};

/* The method that was at @address at the sample's time, or NULL in doubt. It lasts until the next
 * call of either function.
 */
const struct hotspot_method *hotspot_method_find(struct hotspot_jvm *jvm, uint64_t address);
/* The one that is there now, for an address from code that keeps its class loaded. */
const struct hotspot_method *hotspot_method_find_live(struct hotspot_jvm *jvm, uint64_t address);
/* 0 if the class has no lines. */
uint32_t hotspot_method_line(const struct hotspot_method *method, uint32_t bci);
void hotspot_methods_free(struct hotspot_jvm *jvm);

#endif
