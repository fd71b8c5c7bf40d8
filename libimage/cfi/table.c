/* Chooses where an address's rule comes from. Each is found once, and equal rules are kept once. */
#include "libimage/cfi/internal.h"

#include <gelf.h>

#include "libimage/symbols.h"
#include "libutil/text.h"

const struct cfi_rule cfi_no_rule = { .kind = CFI_NONE };

const struct cfi_rule *cfi_rule_keep(struct intern *rules, const struct cfi_rule *rule)
{
	uint32_t index;

	if (intern_add(rules, rule, sizeof(*rule) + rule->count * sizeof(rule->values[0]), &index) <
	    0)
		return &cfi_no_rule;
	return intern_key(rules, index);
}

/* A stub has no frame: all is as the call left it. */
static void describe_stub(const struct arch_frames *frames, struct cfi_rule *rule)
{
	rule->kind = CFI_CALL;
	if (frames->link) {
		rule->cfa = (struct cfi_value){ .base = ARCH_SP };
		cfi_rule_add(rule, ARCH_PC, (struct cfi_value){ .base = frames->link });
	} else {
		rule->cfa = (struct cfi_value){ .base = ARCH_SP, .offset = frames->word_size };
		cfi_rule_add(rule, ARCH_PC, cfi_saved_at(-frames->word_size));
	}
}

static bool describe_sigreturn(struct cfi_table *table, uint64_t address, struct cfi_rule *rule)
{
	const struct arch_sigreturn *sigreturn = table->frames->sigreturn;
	size_t size;
	const uint8_t *code = cfi_code_at(table, address, &size);

	if (!sigreturn || !code || size < sigreturn->size ||
	    memcmp(code, sigreturn->code, sigreturn->size))
		return false;
	rule->kind = CFI_SIGNAL;
	rule->cfa = (struct cfi_value){ .base = ARCH_SP };
	for (int reg = 0; reg < ARCH_REGISTERS; reg++) {
		int place = sigreturn->places ? sigreturn->places[reg] : reg;

		cfi_rule_add(rule, reg, cfi_saved_at(sigreturn->registers_at + 8 * place));
	}
	return true;
}

/* Whether the stack holds more than a call leaves there. */
static bool has_frame(const struct cfi_table *table, const struct cfi_rule *rule)
{
	return rule->kind == CFI_CALL &&
	       (rule->cfa.base != ARCH_SP || rule->cfa.offset > table->frames->word_size);
}

/* makecontext() and its like plant a return address, whose code has nowhere to return to. A throw
 * plants a landing pad's, which may not return either, but is within a function's frame.
 */
static bool is_root_of_fiber(struct cfi_table *table, uint64_t address)
{
	union cfi_any_rule written = { 0 };

	cfi_describe_written(table, address, &written.rule);
	if (written.rule.kind == CFI_OUTERMOST)
		return true;
	return !has_frame(table, &written.rule) && cfi_never_returns(table, address);
}

static void describe_uncalled(struct cfi_table *table, uint64_t address, struct cfi_rule *rule)
{
	bool is_planted = rule->kind == CFI_OUTERMOST || is_root_of_fiber(table, address);

	*rule = (struct cfi_rule){ .kind = is_planted ? CFI_OUTERMOST : CFI_FALSE_RETURN };
}

static void describe_unwritten(struct cfi_table *table, uint64_t address, bool is_return,
			       struct cfi_rule *rule)
{
	if (cfi_is_entry_code(table, is_return ? address - 1 : address) ||
	    (is_return && cfi_is_thread_exit(table, address)))
		rule->kind = CFI_OUTERMOST;
	else if (cfi_code_is_stub(table, address)) /* only GNU ld on x86 writes rules for them */
		describe_stub(table->frames, rule);
	else if (!is_return || table->frames->record != ARCH_BACK_CHAIN)
		cfi_deduce(table, address, is_return, rule);
	rule->is_in_clone = !is_return && cfi_leads_to_thread(table, address);
}

static void describe(struct cfi_table *table, uint64_t address, bool is_return,
		     struct cfi_rule *rule)
{
	uint64_t callee;

	if (!describe_sigreturn(table, address, rule))
		cfi_describe_written(table, is_return ? address - 1 : address, rule);
	if (rule->kind == CFI_SIGNAL) {
		rule->follows_no_call = true;
	} else if (is_return && !cfi_code_call_before(table, address, &callee)) {
		describe_uncalled(table, address, rule);
		rule->follows_no_call = true;
	} else if (rule->kind == CFI_NONE) {
		describe_unwritten(table, address, is_return, rule);
	}
}

/* A return address may be just past the last byte of the code. */
static bool to_address(const struct cfi_table *table, uint64_t offset, bool is_return,
		       uint64_t *address)
{
	uint64_t back = is_return ? 1 : 0;

	if (!table->frames || !image_offset_to_address(table->image, offset - back, address))
		return false;
	*address += back;
	return true;
}

typedef void describe_fn(struct cfi_table *table, uint64_t address, bool is_return,
			 struct cfi_rule *rule);

static inline const struct cfi_rule *find(struct cfi_table *table, struct map *found,
					  describe_fn *how, uint64_t offset, bool is_return)
{
	uint64_t key = is_return ? ~offset : offset, address;
	const struct cfi_rule *known = map_get(found, key);
	union cfi_any_rule new;

	if (known)
		return known;
	memset(&new, 0, sizeof(new));
	if (to_address(table, offset, is_return, &address))
		how(table, address, is_return, &new.rule);
	known = cfi_rule_keep(&table->rules, &new.rule);
	map_put(found, key, (void *)known);
	return known;
}

const struct cfi_rule *cfi_table_find(struct cfi_table *table, uint64_t offset, bool is_return)
{
	return find(table, &table->by_offset, describe, offset, is_return);
}

const struct cfi_rule *cfi_table_find_by_sp(struct cfi_table *table, uint64_t offset,
					    bool is_return)
{
	return find(table, &table->by_offset_and_sp, cfi_deduce_by_sp, offset, is_return);
}

bool cfi_table_offset_in_function(struct cfi_table *table, uint64_t offset, uint64_t *result)
{
	uint64_t address, start;

	if (!to_address(table, offset, false, &address))
		return false;
	start = cfi_code_function(table, address).address;
	*result = address - start;
	return start;
}

bool cfi_table_is_entry(struct cfi_table *table, uint64_t offset)
{
	struct image_start function;
	uint64_t address;

	if (!table->entry || !to_address(table, offset, false, &address))
		return false;
	function = cfi_code_function(table, address);
	return function.address == table->entry && address - function.address < function.size;
}

enum cfi_call cfi_table_call_before(struct cfi_table *table, uint64_t offset, int64_t *distance)
{
	uint64_t address, callee = 0;
	enum cfi_call call;

	if (!to_address(table, offset, true, &address))
		return CFI_NO_CALL;
	call = cfi_code_call_before(table, address, &callee);
	*distance = (int64_t)(callee - address);
	return call;
}

static int find_stubs(struct cfi_table *table)
{
	static const char *const names[] = { ".plt", ".plt.got", ".plt.sec", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct range range;

		if (!image_section(table->image, names[i], &header))
			continue;
		range = (struct range){ .start = header.sh_addr,
					.end = header.sh_addr + header.sh_size };
		if (vec_push(&table->stubs, range))
			return -ENOMEM;
	}
	return 0;
}

/* Older linkers give every library an entry point, at the start of its text. */
static bool has_true_entry(const struct image *image, const GElf_Ehdr *header)
{
	GElf_Shdr text;

	return header->e_type == ET_EXEC || text_starts_with(basename(image_path(image)), "ld-") ||
	       image_section(image, ".interp", &text) || !image_section(image, ".text", &text) ||
	       text.sh_addr != header->e_entry;
}

static const struct arch_frames *frames_of(const GElf_Ehdr *header)
{
	bool is_narrow = header->e_ident[EI_CLASS] == ELFCLASS32;
	const struct arch *arch = is_narrow ? arch_native()->narrow : arch_native();

	if (!arch || !arch->frames.registers || arch->machine != header->e_machine)
		return NULL;
	return &arch->frames;
}

int cfi_table_load(struct cfi_table **out, const struct image *image, struct error *err)
{
	struct cfi_table *table = calloc(1, sizeof(*table));
	GElf_Ehdr header;

	if (!table)
		return error_nomem(err);
	table->image = image;
	if (find_stubs(table)) {
		cfi_table_free(table);
		return error_nomem(err);
	}
	if (gelf_getehdr(image_elf(image), &header))
		table->frames = frames_of(&header);
	if (table->frames) {
		table->entry = has_true_entry(image, &header) ? header.e_entry : 0;
		table->eh_frame = dwarf_getcfi_elf(image_elf(image));
	}
	*out = table;
	return 0;
}

void cfi_table_free(struct cfi_table *table)
{
	if (!table)
		return;
	dwarf_cfi_end(table->eh_frame);
	dwarf_end(table->dwarf);
	image_close(table->debug_file);
	free(table->pages);
	vec_free(&table->stubs);
	vec_free(&table->starts);
	map_free(&table->by_offset);
	map_free(&table->by_offset_and_sp);
	intern_free(&table->rules);
	free(table);
}
