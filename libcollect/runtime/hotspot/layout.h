/* Where one build of HotSpot keeps things, from the tables that libjvm exports for debuggers. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_LAYOUT_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_LAYOUT_H

#include "libcollect/runtime/hotspot/pages.h"

/* A member of a class, a static variable or, if it ends in _BYTES, the size of a class. */
enum hotspot_fact {
	HS_MAJOR_VERSION,
	HS_CALL_STUB_RETURN,
	HS_FLAGS,
	HS_FLAG_COUNT,
	HS_FLAG_BYTES,
	HS_FLAG_NAME,
	HS_FLAG_VALUE,

	HS_COUNTERS,
	HS_COUNTERS_COUNT,
	HS_COUNTERS_FIRST_OFFSET,
	HS_COUNTER_LENGTH,
	HS_COUNTER_NAME_OFFSET,
	HS_COUNTER_DATA_OFFSET,

	HS_HEAPS,
	HS_ARRAY_LENGTH,
	HS_ARRAY_ITEMS,
	HS_HEAP_MEMORY,
	HS_HEAP_SEGMENT_MAP,
	HS_HEAP_SEGMENT_SHIFT,
	HS_SPACE_START,
	HS_SPACE_END,
	HS_BLOCK_BYTES,
	HS_BLOCK_IS_USED,

	HS_BLOB_NAME,
	HS_BLOB_SIZE,
	HS_BLOB_FRAME_WORDS,
	HS_BLOB_DATA_OFFSET,
	HS_NMETHOD_METHOD,
	HS_NMETHOD_COMPILE_ID,
	HS_NMETHOD_ENTRY_BCI,
	HS_NMETHOD_OSR_ENTRY,
	HS_NMETHOD_STUB_OFFSET,
	HS_NMETHOD_ORIGINAL_PC_OFFSET,
	HS_NMETHOD_PCS_OFFSET,
	HS_NMETHOD_METADATA_OFFSET,
	HS_PC_BYTES,
	HS_PC_OFFSET,
	HS_PC_SCOPE,

	/* Up to 22. */
	HS_BLOB_CODE,
	HS_NMETHOD_ENTRY,
	HS_NMETHOD_SCOPES,
	HS_NMETHOD_DEPENDENCIES_OFFSET,
	HS_NMETHOD_DEOPT,
	HS_NMETHOD_HANDLE_DEOPT,

	/* From 23. */
	HS_BLOB_CODE_OFFSET,
	HS_NMETHOD_ENTRY_OFFSET,
	HS_NMETHOD_IMMUTABLE_DATA,
	HS_NMETHOD_SCOPES_OFFSET,
	HS_NMETHOD_DEOPT_OFFSET,
	HS_NMETHOD_HANDLE_DEOPT_OFFSET,

	/* From 25. */
	HS_BLOB_MUTABLE_DATA,
	HS_BLOB_RELOCATION_SIZE,

	HS_METHOD_CONST,
	HS_CONST_BYTES,
	HS_CONST_POOL,
	HS_CONST_WORDS,
	HS_CONST_FLAGS,
	HS_CONST_CODE_SIZE,
	HS_CONST_NAME,
	HS_CONST_SIGNATURE,
	HS_POOL_BYTES,
	HS_POOL_CLASS,
	HS_POOL_SOURCE,
	HS_CLASS_SOURCE,
	HS_CLASS_NAME,
	HS_SYMBOL_LENGTH,
	HS_SYMBOL_TEXT,

	HS_INTERPRETER,
	HS_QUEUE_BUFFER,
	HS_QUEUE_END,
	HS_CODELET_SIZE,
	HS_CODELET_DESCRIPTION,
	HS_FACT_END
};

struct hotspot_layout {
	struct {
		uint64_t value; /* an offset, an address or a size */
		uint8_t width; /* of the member or variable; 0 if this build lacks the fact */
	} facts[HS_FACT_END];
};

/* The exported variables that describe those tables. */
enum hotspot_export {
	HS_MEMBERS,
	HS_MEMBER_STRIDE,
	HS_MEMBER_CLASS_AT,
	HS_MEMBER_NAME_AT,
	HS_MEMBER_TYPE_AT,
	HS_MEMBER_IS_STATIC_AT,
	HS_MEMBER_OFFSET_AT,
	HS_MEMBER_ADDRESS_AT,
	HS_TYPES,
	HS_TYPE_STRIDE,
	HS_TYPE_NAME_AT,
	HS_TYPE_SIZE_AT,
	HS_EXPORT_END
};

extern const char *const hotspot_export_names[HS_EXPORT_END];

/* @exports are the variables' addresses. Gives -EAGAIN if the tables are empty or unreadable, and
 * -ENOENT if they lack a fact, which *@missing then names.
 */
int hotspot_layout_read(struct hotspot_layout *layout, struct hotspot_pages *pages,
			const uint64_t exports[HS_EXPORT_END], const char **missing);

#endif
