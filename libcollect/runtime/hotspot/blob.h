/* The pieces of the code cache: compiled methods, which HotSpot calls nmethods, and stubs. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_BLOB_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_BLOB_H

#include "libcollect/runtime/hotspot/tenure.h"

enum hotspot_blob_kind {
	HOTSPOT_STUB,
	HOTSPOT_COMPILED, /* or the wrapper of a native method */
	HOTSPOT_INTERPRETER,
	HOTSPOT_DISPATCH, /* passes a call on, and has no frame */
	HOTSPOT_DEOPTIMISER, /* turns its caller's frame into interpreted ones */
	HOTSPOT_CONTINUATION, /* brings a virtual thread's frames back from the heap */
};

/* What stays the same for all of a blob's life. It is compared as bytes. */
struct hotspot_header {
	struct hotspot_range whole;
	struct hotspot_range code;
	uint64_t name;
	uint64_t frame_bytes; /* with the return address; 0 if it has no frame, or does not say */

	/* Of a compiled method. */
	uint64_t method;
	uint64_t compile_id;
	uint64_t entry; /* of the code that builds its frame */
	uint64_t is_osr; /* it is entered from a loop of the interpreter, perhaps in its middle */
	uint64_t stubs; /* where its code ends, and what links it to other code begins */
	uint64_t deopt_handlers[2]; /* what stands for the return address of a deoptimised frame */
	uint64_t original_pc_offset; /* where in its frame that address then is */
	struct hotspot_range pcs;
	uint64_t scopes;
	uint64_t metadata;
};

/* An address for which the compiler noted the methods that it had inlined. */
struct hotspot_site {
	uint32_t offset; /* in the code, of the end of an instruction */
	uint32_t scope; /* an offset in the scopes */
};

struct hotspot_blob {
	struct hotspot_header header;
	enum hotspot_blob_kind kind;
	struct runtime_function *function;
	struct hotspot_tenure tenure;
	size_t bytes; /* that it is charged for */
	size_t site_count;
	struct hotspot_site *sites; /* in order */
	struct map scopes; /* those that scope.c has decoded, each from malloc() */
};

bool hotspot_is_generated(const struct hotspot_jvm *jvm, uint64_t address);
/* The blob whose code held @address at the sample's time, or NULL in doubt. */
struct hotspot_blob *hotspot_blob_find(struct hotspot_jvm *jvm, uint64_t address);
void hotspot_blobs_free_retired(struct hotspot_jvm *jvm);
void hotspot_blobs_free(struct hotspot_jvm *jvm);

#endif
