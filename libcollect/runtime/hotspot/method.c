/* When a class is unloaded, the next may take the very addresses of its methods, pool and symbols.
 * So a cached method is checked by the text of its names, and by its lines.
 */
#include "libcollect/runtime/hotspot/method.h"

#include <xxhash.h>

#include "libcollect/runtime/hotspot/name.h"
#include "libcollect/runtime/hotspot/stream.h"

#define SYMBOL_SIZE 4096
/* In ConstMethod::_flags. */
#define HAS_LINES 1
/* In a table of lines, any other byte holds two small steps. */
#define LINES_END 0
#define LINES_LONG_STEP 0xff
#define LINE_STEP_BITS 3
#define MOST_LINES UINT16_MAX
#define MOST_LINES_COMPARED 256

struct description {
	uint64_t constant; /* the ConstMethod */
	uint64_t pool;
	uint64_t holder; /* the InstanceKlass */
	struct hotspot_range bytecodes;
	uint64_t identity;
	char class[SYMBOL_SIZE];
	char name[SYMBOL_SIZE];
	char descriptor[SYMBOL_SIZE];
};

static bool read_symbol(struct hotspot_jvm *jvm, uint64_t symbol, char text[SYMBOL_SIZE])
{
	uint64_t length = hotspot_get(jvm, symbol, HS_SYMBOL_LENGTH);

	if (!length || length >= SYMBOL_SIZE ||
	    !hotspot_read(&jvm->pages, symbol + hotspot_fact(jvm, HS_SYMBOL_TEXT), text, length))
		return false;
	text[length] = '\0';
	/* Class files spell NUL in two other bytes. */
	if (strlen(text) != length)
		return false;
	hotspot_name_to_utf8(text);
	return true;
}

static bool read_pooled(struct hotspot_jvm *jvm, uint64_t pool, uint64_t index,
			char text[SYMBOL_SIZE])
{
	uint64_t slot = pool + hotspot_fact(jvm, HS_POOL_BYTES) + index * HOTSPOT_WORD;

	if (!index)
		return false;
	return read_symbol(jvm, hotspot_read_number(&jvm->pages, slot, HOTSPOT_WORD), text);
}

static bool describe(struct hotspot_jvm *jvm, uint64_t address, struct description *out)
{
	const char *const texts[] = { out->class, out->name, out->descriptor };
	uint64_t constant = hotspot_get(jvm, address, HS_METHOD_CONST);
	uint64_t pool = hotspot_get(jvm, constant, HS_CONST_POOL);

	out->constant = constant;
	out->pool = pool;
	out->holder = hotspot_get(jvm, pool, HS_POOL_CLASS);
	if (!read_symbol(jvm, hotspot_get(jvm, out->holder, HS_CLASS_NAME), out->class) ||
	    !read_pooled(jvm, pool, hotspot_get(jvm, constant, HS_CONST_NAME), out->name) ||
	    !read_pooled(jvm, pool, hotspot_get(jvm, constant, HS_CONST_SIGNATURE),
			 out->descriptor))
		return false;
	out->bytecodes.start = constant + hotspot_fact(jvm, HS_CONST_BYTES);
	out->bytecodes.end = out->bytecodes.start + hotspot_get(jvm, constant, HS_CONST_CODE_SIZE);
	out->identity = XXH3_64bits(&out->bytecodes, sizeof(out->bytecodes));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		out->identity = XXH3_64bits_withSeed(texts[i], strlen(texts[i]), out->identity);
	return true;
}

static struct runtime_function *find_function(struct hotspot_jvm *jvm,
					      const struct description *method)
{
	AUTO_FREE char *name = hotspot_name_method(method->class, method->name, method->descriptor);
	AUTO_FREE char *source = NULL;
	char file[SYMBOL_SIZE];
	uint64_t index;

	if (!name)
		return NULL;
	if (hotspot_has(jvm, HS_POOL_SOURCE))
		index = hotspot_get(jvm, method->pool, HS_POOL_SOURCE);
	else
		index = hotspot_get(jvm, method->holder, HS_CLASS_SOURCE);
	if (read_pooled(jvm, method->pool, index, file))
		source = hotspot_name_source(method->class, file);
	return hotspot_jvm_function(jvm, name, source);
}

/* Returns how many lines the method has, and gives up to @room of them. */
static size_t read_lines(struct hotspot_jvm *jvm, const struct description *method,
			 struct hotspot_line *lines, size_t room)
{
	uint64_t size = hotspot_get(jvm, method->constant, HS_CONST_WORDS) * HOTSPOT_WORD;
	struct hotspot_stream stream = { .jvm = jvm,
					 .at = method->bytecodes.end,
					 .end = method->constant + size };
	struct hotspot_line line = { 0 };

	if (!(hotspot_get(jvm, method->constant, HS_CONST_FLAGS) & HAS_LINES))
		return 0;
	for (size_t count = 0; count < MOST_LINES; count++) {
		uint8_t step = hotspot_stream_byte(&stream);

		if (step == LINES_END)
			return stream.has_failed ? 0 : count;
		if (step == LINES_LONG_STEP) {
			line.bci += hotspot_stream_signed(&stream);
			line.number += hotspot_stream_signed(&stream);
		} else {
			line.bci += step >> LINE_STEP_BITS;
			line.number += step & ((1 << LINE_STEP_BITS) - 1);
		}
		if (count < room)
			lines[count] = line;
	}
	return 0;
}

static size_t bytes_with_lines(size_t count)
{
	return sizeof(struct hotspot_method) + count * sizeof(struct hotspot_line);
}

static void free_method(struct hotspot_jvm *jvm, struct hotspot_method *method)
{
	jvm->cached_bytes -= bytes_with_lines(method->line_count);
	free(method);
}

static struct hotspot_method *new_method(struct hotspot_jvm *jvm, const struct description *from)
{
	struct runtime_function *function = find_function(jvm, from);
	struct hotspot_method *method;
	size_t count;

	if (!function)
		return NULL;
	count = read_lines(jvm, from, NULL, 0);
	method = calloc(1, bytes_with_lines(count));
	if (!method || !hotspot_jvm_charge(jvm, bytes_with_lines(count))) {
		free(method);
		return NULL;
	}
	method->function = function;
	method->bytecodes = from->bytecodes;
	method->identity = from->identity;
	method->line_count = count;
	read_lines(jvm, from, method->lines, count);
	hotspot_tenure_begin(jvm, &method->tenure);
	return method;
}

/* Another version of a class may differ in nothing else. */
static uint64_t identity_with_lines(struct hotspot_jvm *jvm, const struct description *method)
{
	struct hotspot_line lines[MOST_LINES_COMPARED];
	size_t count = read_lines(jvm, method, lines, ARRAY_SIZE(lines));

	return XXH3_64bits_withSeed(lines, MIN(count, ARRAY_SIZE(lines)) * sizeof(*lines),
				    method->identity);
}

/* What is known stays until another method is found in its place. */
static struct hotspot_method *look_up(struct hotspot_jvm *jvm, uint64_t address)
{
	struct hotspot_method *known = map_get(&jvm->methods, address), *fresh;
	struct description description;

	if (known && known->tenure.checked_at == jvm->pages.now)
		return known;
	if (known)
		known->tenure.checked_at = jvm->pages.now;
	if (address % HOTSPOT_WORD || !describe(jvm, address, &description))
		return known;
	description.identity = identity_with_lines(jvm, &description);
	if (known && known->identity == description.identity) {
		hotspot_tenure_renew(jvm, &known->tenure);
		return known;
	}
	fresh = new_method(jvm, &description);
	if (known) {
		if (fresh && fresh->function != known->function)
			hotspot_tenure_succeed(jvm, &fresh->tenure, &known->tenure);
		free_method(jvm, map_remove(&jvm->methods, address));
	}
	if (fresh && map_put(&jvm->methods, address, fresh)) {
		free_method(jvm, fresh);
		return NULL;
	}
	return fresh;
}

const struct hotspot_method *hotspot_method_find(struct hotspot_jvm *jvm, uint64_t address)
{
	const struct hotspot_method *method = look_up(jvm, address);

	return method && !hotspot_is_doubtful(jvm, &method->tenure) ? method : NULL;
}

const struct hotspot_method *hotspot_method_find_live(struct hotspot_jvm *jvm, uint64_t address)
{
	const struct hotspot_method *method = look_up(jvm, address);

	return method && method->tenure.seen_at == jvm->pages.now ? method : NULL;
}

/* The table is in no particular order. */
uint32_t hotspot_method_line(const struct hotspot_method *method, uint32_t bci)
{
	struct hotspot_line best = { 0 };

	for (size_t i = 0; i < method->line_count; i++) {
		struct hotspot_line line = method->lines[i];

		if (line.bci == bci)
			return line.number;
		if (line.bci < bci && line.bci >= best.bci)
			best = line;
	}
	return best.number;
}

void hotspot_methods_free(struct hotspot_jvm *jvm)
{
	map_for_each(slot, &jvm->methods)
		free_method(jvm, slot->value);
	map_free(&jvm->methods);
}
