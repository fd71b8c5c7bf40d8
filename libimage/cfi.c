/* libdw finds and runs the frame description for an address. Its result, a DWARF expression for
 * each register, is folded once into a cfi_rule; equal rules are kept once.
 */
#include "libimage/cfi.h"

#include <gelf.h>

#include "libimage/expression.h"
#include "libimage/image.h"
#include "libimage/starts.h"
#include "libutil/intern.h"
#include "libutil/map.h"
#include "libutil/text.h"

/* The dynamic loader's entry code has no rules, and its last call lies within this many bytes. */
#define ENTRY_CODE_SIZE 64

struct range {
	uint64_t start;
	uint64_t end;
};

struct cfi_table {
	const struct image *image;
	bool is_native;
	uint64_t entry;
	VEC(struct range) stubs;
	Dwarf_CFI *eh_frame;
	bool debug_frame_unread;
	Dwarf *dwarf;
	struct map by_offset;
	struct intern rules;
	image_starts starts;
	bool starts_read;
};

union any_rule {
	struct cfi_rule rule;
	char room[sizeof(struct cfi_rule) + ARCH_REGISTERS * sizeof(struct cfi_value)];
};

static const struct cfi_rule no_rule = { .kind = CFI_NONE };

static void add_value(struct cfi_rule *rule, uint8_t target, struct cfi_value value)
{
	value.target = target;
	if (value.scale)
		rule->is_scaled = true;
	rule->values[rule->count++] = value;
}

static struct cfi_value saved_at(int32_t offset)
{
	return (struct cfi_value){ .base = CFI_CFA, .offset = offset, .then_load = true };
}

/* A stub has no frame: all is as the call left it. */
static void describe_stub(struct cfi_rule *rule)
{
	uint8_t link = arch_native()->frames.link;

	rule->kind = CFI_CALL;
	if (link) {
		rule->cfa = (struct cfi_value){ .base = ARCH_SP };
		add_value(rule, ARCH_PC, (struct cfi_value){ .base = link });
	} else {
		rule->cfa = (struct cfi_value){ .base = ARCH_SP, .offset = 8 };
		add_value(rule, ARCH_PC, saved_at(-8));
	}
}

static bool describe_sigreturn(const struct cfi_table *table, uint64_t offset,
			       struct cfi_rule *rule)
{
	const struct arch_sigreturn *sigreturn = arch_native()->frames.sigreturn;
	uint32_t code[ARRAY_SIZE(sigreturn->code)];

	if (!sigreturn ||
	    pread(image_fd(table->image), code, sizeof(code), roundup(offset, 4)) != sizeof(code) ||
	    memcmp(code, sigreturn->code, sizeof(code)))
		return false;
	rule->kind = CFI_SIGNAL;
	rule->cfa = (struct cfi_value){ .base = ARCH_SP };
	for (int reg = 0; reg < ARCH_REGISTERS; reg++)
		add_value(rule, reg, saved_at(sigreturn->registers_at + 8 * reg));
	return true;
}

static void describe_frame(Dwarf_Frame *frame, uint64_t address, struct cfi_rule *rule)
{
	const struct arch_register *registers = arch_native()->frames.registers;
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t count;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (link < 0 || cfi_register(link) == CFI_UNKNOWN || dwarf_frame_cfa(frame, &ops, &count))
		return;
	rule->cfa = cfi_fold(ops, count, address, false);
	rule->is_scaled = rule->cfa.scale != 0;
	if (dwarf_frame_register(frame, link, room, &ops, &count))
		return;
	/* libdw gives an undefined register no operations, and an unchanged one no array either. */
	if (!count && ops) {
		rule->kind = CFI_OUTERMOST;
		return;
	}
	rule->kind = is_signal ? CFI_SIGNAL : CFI_CALL;
	if (count)
		add_value(rule, ARCH_PC, cfi_fold(ops, count, address, true));
	else
		add_value(rule, ARCH_PC, (struct cfi_value){ .base = cfi_register(link) });

	/* Undefined counts as unchanged here: libdw takes rbx for undefined unless it is saved. */
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (!dwarf_frame_register(frame, registers[reg].dwarf, room, &ops, &count) && count)
			add_value(rule, reg, cfi_fold(ops, count, address, true));
}

static Dwarf_Frame *find_frame(struct cfi_table *table, uint64_t address)
{
	Dwarf_Frame *frame;

	if (table->eh_frame && !dwarf_cfi_addrframe(table->eh_frame, address, &frame))
		return frame;
	/* This reads all the debug sections, so it waits until it is needed. */
	if (table->debug_frame_unread)
		table->dwarf = dwarf_begin_elf(image_elf(table->image), DWARF_C_READ, NULL);
	table->debug_frame_unread = false;
	if (table->dwarf && !dwarf_cfi_addrframe(dwarf_getcfi(table->dwarf), address, &frame))
		return frame;
	return NULL;
}

static void describe(struct cfi_table *table, uint64_t offset, struct cfi_rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	uint64_t address;

	if (!table->is_native || !image_offset_to_address(table->image, offset, &address) ||
	    describe_sigreturn(table, offset, rule))
		return;
	frame = find_frame(table, address);
	if (frame) {
		describe_frame(frame, address, rule);
		return;
	}
	if (table->entry && address - table->entry < ENTRY_CODE_SIZE)
		rule->kind = CFI_OUTERMOST;
	/* Only GNU ld on x86 writes rules for its PLT. */
	vec_for_each(stub, &table->stubs) {
		if (rule->kind == CFI_NONE && address >= stub->start && address < stub->end)
			describe_stub(rule);
	}
}

const struct cfi_rule *cfi_table_find(struct cfi_table *table, uint64_t offset)
{
	const struct cfi_rule *known = map_get(&table->by_offset, offset);
	union any_rule new;
	uint32_t index;

	if (known)
		return known;
	memset(&new, 0, sizeof(new));
	describe(table, offset, &new.rule);
	if (intern_add(&table->rules, &new,
		       sizeof(new.rule) + new.rule.count * sizeof(struct cfi_value), &index) < 0)
		return &no_rule;
	known = intern_key(&table->rules, index);
	map_put(&table->by_offset, offset, (void *)known);
	return known;
}

bool cfi_table_offset_in_function(struct cfi_table *table, uint64_t offset, uint64_t *result)
{
	uint64_t address, start;

	if (!table->is_native || !image_offset_to_address(table->image, offset, &address))
		return false;
	if (!table->starts_read && image_starts_read(&table->starts, image_elf(table->image)))
		table->starts.count = 0;
	table->starts_read = true;
	start = image_starts_find(&table->starts, address);
	*result = address - start;
	return start;
}

static int read_sections(struct cfi_table *table, Elf *elf)
{
	Elf_Scn *section = elf_nextscn(elf, NULL);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return 0;
	for (; section && gelf_getshdr(section, &header); section = elf_nextscn(elf, section)) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		struct range range = { .start = header.sh_addr,
				       .end = header.sh_addr + header.sh_size };

		if (text_ends_with(name, "debug_frame"))
			table->debug_frame_unread = true;
		if ((text_starts_with(name, ".plt") || !strcmp(name, ".iplt")) &&
		    vec_push(&table->stubs, range))
			return -ENOMEM;
	}
	return 0;
}

int cfi_table_load(struct cfi_table **out, const struct image *image, struct error *err)
{
	struct cfi_table *table = calloc(1, sizeof(*table));
	Elf *elf = image_elf(image);
	GElf_Ehdr header;

	if (!table || read_sections(table, elf)) {
		cfi_table_free(table);
		return error_nomem(err);
	}
	table->image = image;
	table->is_native = gelf_getehdr(elf, &header) && header.e_machine == ARCH_MACHINE &&
			   gelf_getclass(elf) == ELFCLASS64;
	if (table->is_native) {
		/* Older linkers give every library an entry point, at the start of its text. */
		if (text_starts_with(basename(image_path(image)), "ld-"))
			table->entry = header.e_entry;
		table->eh_frame = dwarf_getcfi_elf(elf);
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
	vec_free(&table->stubs);
	vec_free(&table->starts);
	map_free(&table->by_offset);
	intern_free(&table->rules);
	free(table);
}
