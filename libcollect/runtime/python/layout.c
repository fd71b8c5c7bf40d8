/* The layouts of 64-bit, little-endian builds. Py_DEBUG changes none of them. From 3.13 on, each
 * build lists most of its own offsets at the start of _PyRuntime, and those prevail.
 */
#include "libcollect/runtime/python/layout.h"

#include "libimage/symbols.h"

#define COOKIE "xdebugpy"
#define FREE_THREADED_WORD 2
#define OFFSETS_WORDS 96
#define RELEASE_CANDIDATE 0xc /* from here on, a version's structures are frozen */

#define OBJECT                                                                  \
	{                                                                       \
		.type_at = 8, .size_at = 16, .type_name_at = 24, .bytes_at = 32 \
	}
#define STRING(ascii, wide)                                                              \
	{                                                                                \
		.length_at = 16, .state_at = 32, .ascii_at = (ascii), .wide_at = (wide), \
		.kind_shift = 2                                                          \
	}

static const struct python_layout layouts[] = {
	{ .minor = 9,
	  .entry = PYTHON_ENTRY_EVERY_FRAME,
	  .lines = PYTHON_LINES_STEPS,
	  .interpreters_at = 32,
	  .interpreter = { .next_at = 0, .threads_at = 8 },
	  .thread = { .next_at = 8, .pthread_at = 176, .hop_count = 1, .hop_at = { 24 } },
	  .frame = { .previous_at = 24, .code_at = 32, .position_at = 104, .position_unit = 1 },
	  .object = OBJECT,
	  .code = { .first_line_at = 40,
		    .file_at = 104,
		    .name_at = 112,
		    .lines_at = 120,
		    .bytecode_at = 48 },
	  .string = STRING(48, 72) },
	{ .minor = 10,
	  .entry = PYTHON_ENTRY_EVERY_FRAME,
	  .lines = PYTHON_LINES_RANGES,
	  .interpreters_at = 32,
	  .interpreter = { .next_at = 0, .threads_at = 8 },
	  .thread = { .next_at = 8, .pthread_at = 176, .hop_count = 1, .hop_at = { 24 } },
	  .frame = { .previous_at = 24, .code_at = 32, .position_at = 96, .position_unit = 2 },
	  .object = OBJECT,
	  .code = { .first_line_at = 40,
		    .file_at = 104,
		    .name_at = 112,
		    .lines_at = 120,
		    .bytecode_at = 48 },
	  .string = STRING(48, 72) },
	{ .minor = 11,
	  .entry = PYTHON_ENTRY_FLAGGED,
	  .lines = PYTHON_LINES_LOCATIONS,
	  .interpreters_at = 40,
	  .interpreter = { .next_at = 0, .threads_at = 16 },
	  .thread = { .next_at = 8, .pthread_at = 152, .hop_count = 2, .hop_at = { 56, 8 } },
	  .frame = { .previous_at = 48,
		     .code_at = 32,
		     .position_at = 56,
		     .entry_at = 68,
		     .owner_at = 69,
		     .least_entry = 1,
		     .shows_running = true },
	  .object = OBJECT,
	  .code = { .first_line_at = 72,
		    .file_at = 112,
		    .name_at = 128,
		    .lines_at = 136,
		    .bytecode_at = 184 },
	  .string = STRING(48, 72) },
	{ .minor = 12,
	  .entry = PYTHON_ENTRY_ON_C_STACK,
	  .lines = PYTHON_LINES_LOCATIONS,
	  .interpreters_at = 40,
	  .interpreter = { .next_at = 0, .threads_at = 72 },
	  .thread = { .next_at = 8, .pthread_at = 136, .hop_count = 2, .hop_at = { 56, 0 } },
	  .frame = { .previous_at = 8,
		     .code_at = 0,
		     .position_at = 56,
		     .entry_at = 70,
		     .owner_at = 70,
		     .least_entry = 3,
		     .shows_running = true },
	  .object = OBJECT,
	  .code = { .first_line_at = 68,
		    .file_at = 112,
		    .name_at = 128,
		    .lines_at = 136,
		    .bytecode_at = 192 },
	  .string = STRING(40, 56) },
	{ .minor = 13,
	  .entry = PYTHON_ENTRY_ON_C_STACK,
	  .lines = PYTHON_LINES_LOCATIONS,
	  .thread = { .hop_count = 1 },
	  .frame = { .least_entry = 3, .shows_running = true },
	  .string = { .kind_shift = 2 } },
	{ .minor = 14,
	  .entry = PYTHON_ENTRY_ON_C_STACK,
	  .lines = PYTHON_LINES_LOCATIONS,
	  .thread = { .hop_count = 1 },
	  .frame = { .least_entry = 3 },
	  .string = { .kind_shift = 2 } },
};

#define FIRST_WITH_OFFSETS 13
#define LISTED(name, limit, ...)                                                           \
	{                                                                                  \
		.member = offsetof(struct python_layout, name), .most = (limit), .word = { \
			__VA_ARGS__                                                        \
		}                                                                          \
	}
#define NEAR (PYTHON_MOST_HEADER - 32)
#define FAR (UINT16_MAX - 32)

/* Which word of _Py_DebugOffsets gives each member, in 3.13 and in 3.14; 0 if none does. */
static const struct listed {
	size_t member;
	uint16_t most;
	uint8_t word[2];
} listed[] = {
	LISTED(interpreters_at, FAR, 5, 5),	   LISTED(interpreter.next_at, FAR, 8, 8),
	LISTED(interpreter.threads_at, FAR, 9, 9), LISTED(thread.next_at, NEAR, 21, 24),
	LISTED(thread.hop_at[0], NEAR, 23, 26),	   LISTED(thread.pthread_at, NEAR, 24, 27),
	LISTED(frame.previous_at, NEAR, 29, 32),   LISTED(frame.code_at, NEAR, 30, 33),
	LISTED(frame.position_at, NEAR, 31, 34),   LISTED(frame.entry_at, NEAR, 33, 36),
	LISTED(frame.owner_at, NEAR, 33, 36),	   LISTED(code.file_at, NEAR, 35, 40),
	LISTED(code.name_at, NEAR, 37, 42),	   LISTED(code.lines_at, NEAR, 38, 43),
	LISTED(code.first_line_at, NEAR, 39, 44),  LISTED(code.bytecode_at, NEAR, 43, 48),
	LISTED(code.copies_at, NEAR, 0, 49),	   LISTED(object.type_at, NEAR, 45, 51),
	LISTED(object.type_name_at, NEAR, 47, 53), LISTED(object.size_at, NEAR, 65, 75),
	LISTED(object.bytes_at, NEAR, 66, 76),	   LISTED(string.state_at, NEAR, 68, 78),
	LISTED(string.length_at, NEAR, 69, 79),	   LISTED(string.ascii_at, NEAR, 70, 80),
};

/* Py_Version came with 3.11. Before it, each version is known by a function that it added. */
static const struct {
	const char *symbol;
	uint8_t minor;
} additions[] = {
	{ .symbol = "Py_NewRef", .minor = 10 },
	{ .symbol = "PyFrame_GetCode", .minor = 9 },
};

const struct python_layout *python_layout_of(unsigned int minor)
{
	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++)
		if (layouts[i].minor == minor)
			return &layouts[i];
	return NULL;
}

bool python_layout_refine(struct python_layout *layout, const void *offsets, size_t size)
{
	uint64_t words[OFFSETS_WORDS];

	if (layout->minor < FIRST_WITH_OFFSETS)
		return true;
	if (size < sizeof(words) || memcmp(offsets, COOKIE, strlen(COOKIE)))
		return false;
	memcpy(words, offsets, sizeof(words));
	for (const struct listed *row = listed; row < listed + ARRAY_SIZE(listed); row++) {
		uint8_t word = row->word[layout->minor - FIRST_WITH_OFFSETS];
		uint16_t value = word ? words[word] : 0;

		if (word && words[word] > row->most)
			return false;
		memcpy((char *)layout + row->member, &value, sizeof(value));
	}
	/* A string that is not ASCII also has a pointer to its UTF-8, and that one's length. */
	layout->string.wide_at = layout->string.ascii_at + 2 * sizeof(uint64_t);
	layout->is_free_threaded = words[FREE_THREADED_WORD];
	/* There the bits that say whether a string is interned have grown to a byte. */
	if (layout->is_free_threaded && layout->minor > FIRST_WITH_OFFSETS)
		layout->string.kind_shift = 8;
	return true;
}

/* As PY_VERSION_HEX, or 0 for a version before 3.9. */
static uint32_t find_version(const struct image *image)
{
	uint32_t version = 0;
	GElf_Sym symbol;

	if (image_symbol(image, "Py_Version", &symbol)) {
		image_read(image, symbol.st_value, &version, sizeof(version));
		return version;
	}
	for (size_t i = 0; i < ARRAY_SIZE(additions); i++)
		if (image_symbol(image, additions[i].symbol, &symbol))
			return 3 << 24 | additions[i].minor << 16 | RELEASE_CANDIDATE << 4;
	return 0;
}

static bool is_of_this_machine(const struct image *image)
{
	GElf_Ehdr header;

	return gelf_getehdr(image_elf(image), &header) && header.e_machine == ARCH_MACHINE &&
	       header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
}

bool python_layout_find(struct python_layout *layout, const struct image *image, uint64_t runtime,
			char version[PYTHON_VERSION_SIZE])
{
	uint32_t number = find_version(image);
	uint8_t major = number >> 24, minor = number >> 16;
	const struct python_layout *known = major == 3 ? python_layout_of(minor) : NULL;
	uint64_t offsets[OFFSETS_WORDS];
	const char *kind = "";
	GElf_Sym symbol;

	if (!number) {
		snprintf(version, PYTHON_VERSION_SIZE, "a Python older than 3.9");
		return false;
	}
	if (!is_of_this_machine(image)) {
		kind = "another architecture's ";
	} else if ((number >> 4 & 0xf) < RELEASE_CANDIDATE) {
		kind = "a prerelease of ";
	} else if (minor < FIRST_WITH_OFFSETS &&
		   image_exported(image, "_Py_ForgetReference", &symbol)) {
		kind = "a Py_TRACE_REFS build of ";
	} else if (known) {
		*layout = *known;
		if (python_layout_refine(layout, offsets,
					 image_read(image, runtime, offsets, sizeof(offsets))))
			return true;
		kind = "an unusual build of ";
	}
	snprintf(version, PYTHON_VERSION_SIZE, "%sPython %u.%u", kind, major, minor);
	return false;
}

struct chain_plan python_layout_plan(const struct python_layout *layout, uint64_t interpreter)
{
	struct chain_plan plan = {
		.threads = interpreter + layout->interpreter.threads_at,
		.next_thread_at = layout->thread.next_at,
		.pthread_at = layout->thread.pthread_at,
		.hop_count = layout->thread.hop_count,
		.next_link_at = layout->frame.previous_at,
		.word_at = { [PYTHON_WORD_CODE] = layout->frame.code_at,
			     [PYTHON_WORD_POSITION] = layout->frame.position_at,
			     [PYTHON_WORD_STATE] = layout->frame.entry_at & ~7 },
	};

	memcpy(plan.hop_at, layout->thread.hop_at, sizeof(plan.hop_at));
	return plan;
}
