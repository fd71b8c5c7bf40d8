/* The eval loop is exported. Its cold part is found by the jumps into it, and the builtins by the
 * tables of methods in the interpreter's data. Unwind rules say where each function begins.
 */
#include "libcollect/runtime/python/native.h"

#include "libimage/symbols.h"

#define MOST_EVAL_BYTES (1 << 20)
/* With an instruction's code in each, the loop has tens of kilobytes. */
#define MOST_TAIL_CALLING_BYTES 8192
#define LEAST_COLD_JUMPS 8
#define MOST_DATA_BYTES (16 << 20)
#define DATA_PIECE (64 << 10)

/* PyMethodDef. */
struct method {
	uint64_t name;
	uint64_t function;
	uint32_t flags;
	uint64_t doc;
};

/* METH_CLASS, METH_STATIC and METH_COEXIST, which say nothing of how to call. */
#define BINDING_FLAGS 0x70U

/* 0 if it is not known. */
static uint64_t function_of(const struct python_native *native, uint64_t offset)
{
	struct cfi_table *rules = binary_rules(native->binary);
	uint64_t into;

	return rules && cfi_table_offset_in_function(rules, offset, &into) ? offset - into : 0;
}

static const struct image_segment *segment_of(const struct image *image, uint64_t address)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++)
		if (address - segments[i].address < segments[i].size)
			return &segments[i];
	return NULL;
}

/* 0 unless the link-time @address is of code. */
static uint64_t code_offset(const struct image *image, uint64_t address)
{
	const struct image_segment *segment = segment_of(image, address);

	return segment && segment->is_code ? segment->offset + (address - segment->address) : 0;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Nothing but the loop jumps into the middle of its cold part, and it jumps into nothing else. */
static void find_cold_eval(struct python_native *native, uint64_t address)
{
	const struct image *image = native->binary->image;
	arch_decode_fn decode = arch_native()->frames.decode;
	AUTO_FREE uint8_t *code = malloc(native->eval_size);
	size_t size = code && decode ? image_read(image, address, code, native->eval_size) : 0;
	size_t most = LEAST_COLD_JUMPS - 1, run = 0;
	VEC(uint64_t) entered = { 0 };

	for (size_t at = 0; at < size;) {
		struct arch_step step = { 0 };
		uint64_t offset = 0, function;

		if (!decode(code + at, size - at, &step))
			break;
		if ((step.control == ARCH_CONTROL_JUMP || step.control == ARCH_CONTROL_BRANCH) &&
		    at + step.distance >= size)
			offset = code_offset(image, address + at + step.distance);
		function = offset ? function_of(native, offset) : 0;
		if (function && function != offset && vec_push(&entered, function))
			break;
		at += step.size;
	}
	vec_sort(&entered, compare_offsets);
	for (size_t i = 0; i < entered.count; i++) {
		run = i && entered.items[i] == entered.items[i - 1] ? run + 1 : 1;
		if (run > most) {
			most = run;
			native->cold_eval = entered.items[i];
		}
	}
	vec_free(&entered);
}

bool python_native_open(struct python_native *native, struct binary *binary, uint64_t bias)
{
	GElf_Sym symbol;

	if (!image_symbol(binary->image, "_PyEval_EvalFrameDefault", &symbol) || !symbol.st_size ||
	    symbol.st_size > MOST_EVAL_BYTES)
		return false;
	*native = (struct python_native){
		.binary = binary_get(binary),
		.bias = bias,
		.eval = code_offset(binary->image, symbol.st_value),
		.eval_size = symbol.st_size,
		.has_tail_calls = symbol.st_size <= MOST_TAIL_CALLING_BYTES,
	};
	find_cold_eval(native, symbol.st_value);
	return true;
}

static bool is_way_to_call(uint32_t flags)
{
	/* METH_VARARGS, METH_NOARGS, METH_O and METH_FASTCALL, with what may be added to them. */
	static const uint32_t ways[] = { 0x1, 0x3, 0x4, 0x8, 0x80, 0x82, 0x282 };

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		if ((flags & ~BINDING_FLAGS) == ways[i])
			return true;
	return false;
}

static void find_methods(struct python_native *native, const uint8_t *data, size_t size)
{
	const struct image *image = native->binary->image;
	struct method method;

	for (size_t at = 0; at + sizeof(method) <= size; at += sizeof(uint64_t)) {
		uint64_t function;

		memcpy(&method, data + at, sizeof(method));
		if (!is_way_to_call(method.flags) ||
		    !segment_of(image, method.name - native->bias) ||
		    (method.doc && !segment_of(image, method.doc - native->bias)))
			continue;
		function = code_offset(image, method.function - native->bias);
		if (function && vec_push(&native->builtins, function))
			return;
	}
}

/* From the process, because the file's pointers await their relocation. */
void python_native_read_builtins(struct python_native *native, const struct memory *memory)
{
	AUTO_FREE uint8_t *piece = NULL;
	GElf_Shdr data;

	if (native->has_read_builtins)
		return;
	native->has_read_builtins = true;
	piece = malloc(DATA_PIECE);
	if (!piece || !image_section(native->binary->image, ".data", &data))
		return;
	data.sh_size = MIN(data.sh_size, MOST_DATA_BYTES);
	for (size_t at = 0; at < data.sh_size; at += DATA_PIECE - sizeof(struct method)) {
		size_t size = MIN(DATA_PIECE, data.sh_size - at);

		if (!memory_read(memory, native->bias + data.sh_addr + at, piece, size))
			break;
		find_methods(native, piece, size);
	}
	vec_sort(&native->builtins, compare_offsets);
	memset(native->known, 0, sizeof(native->known));
}

static enum python_role find_role(const struct python_native *native, uint64_t offset)
{
	uint64_t function = function_of(native, offset);

	if (native->cold_eval && function == native->cold_eval)
		return PYTHON_ROLE_EVAL;
	if (native->builtins.count &&
	    bsearch(&function, native->builtins.items, native->builtins.count, sizeof(function),
		    compare_offsets))
		return PYTHON_ROLE_BUILTIN;
	return PYTHON_ROLE_MACHINERY;
}

enum python_role python_native_role(struct python_native *native, uint64_t offset)
{
	struct python_known_role *known = &native->known[offset % PYTHON_ROLES_KEPT];

	if (offset - native->eval < native->eval_size)
		return PYTHON_ROLE_EVAL;
	if (!known->role || known->offset != offset)
		*known = (struct python_known_role){ .offset = offset,
						     .role = find_role(native, offset) };
	return known->role;
}

void python_native_close(struct python_native *native)
{
	binary_put(native->binary);
	vec_free(&native->builtins);
}
