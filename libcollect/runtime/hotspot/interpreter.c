/* An interpreted frame holds its Method, and from its last call the address of its bytecode. */
#include "libcollect/runtime/hotspot/interpreter.h"

#include "libcollect/runtime/hotspot/method.h"

#define MOST_CODELETS 1024
#define DESCRIPTION_SIZE 128

/* The queue is complete before any of its code runs. */
static void read_entries(struct hotspot_jvm *jvm)
{
	uint64_t queue = hotspot_get(jvm, 0, HS_INTERPRETER);
	uint64_t codelet = hotspot_get(jvm, queue, HS_QUEUE_BUFFER);
	uint64_t end = codelet + hotspot_get(jvm, queue, HS_QUEUE_END);

	for (size_t i = 0; i < MOST_CODELETS && codelet < end; i++) {
		struct hotspot_range range = { .start = codelet,
					       .end = codelet +
						      hotspot_get(jvm, codelet, HS_CODELET_SIZE) };
		uint64_t text = hotspot_get(jvm, codelet, HS_CODELET_DESCRIPTION);
		char description[DESCRIPTION_SIZE];

		if (range.end <= range.start)
			break;
		if (hotspot_read_string(&jvm->pages, text, description, sizeof(description)) &&
		    strstr(description, "method entry point") &&
		    vec_push(&jvm->method_entries, range))
			break;
		codelet = range.end;
	}
	/* With only some, a frame that is being built would pass for its caller's. */
	if (codelet != end)
		vec_free(&jvm->method_entries);
}

struct hotspot_range hotspot_interpreter_entry(struct hotspot_jvm *jvm, uint64_t pc)
{
	if (!jvm->method_entries.count)
		read_entries(jvm);
	vec_for_each(entry, &jvm->method_entries)
		if (hotspot_range_has(*entry, pc))
			return *entry;
	return (struct hotspot_range){ 0 };
}

bool hotspot_interpreter_locate(struct hotspot_jvm *jvm, const struct hotspot_frame *frame,
				uint64_t fp, uint64_t bytecode, struct location *location)
{
	uint64_t address = hotspot_frame_slot(frame, fp, HOTSPOT_METHOD_SLOT);
	const struct hotspot_method *method = address ? hotspot_method_find(jvm, address) : NULL;
	uint32_t line = 0;

	if (!method)
		return false;
	if (!hotspot_range_has(method->bytecodes, bytecode))
		bytecode = hotspot_frame_slot(frame, fp, jvm->port->bytecode_slot);
	if (hotspot_range_has(method->bytecodes, bytecode))
		line = hotspot_method_line(method, bytecode - method->bytecodes.start);
	else if (method->bytecodes.start != method->bytecodes.end)
		return false;
	*location = runtime_function_at(method->function, line);
	return true;
}
