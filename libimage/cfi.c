/* libdw finds and runs the frame description for an address. Its result, a DWARF expression for
 * each register, is folded once into a cfi_rule; equal rules are kept once.
 */
#include "libimage/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include "libimage/image.h"
#include "libutil/intern.h"
#include "libutil/map.h"
#include "libutil/text.h"

#define CONSTANT (CFI_UNKNOWN + 1)
#define EXPRESSION_DEPTH 8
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
};

union any_rule {
	struct cfi_rule rule;
	char room[sizeof(struct cfi_rule) + ARCH_REGISTERS * sizeof(struct cfi_value)];
};

static const struct cfi_rule no_rule = { .kind = CFI_NONE };

static void add_value(struct cfi_rule *rule, uint8_t target, struct cfi_value value)
{
	value.target = target;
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

static struct cfi_value register_plus(uint64_t reg, int64_t offset, uint64_t address)
{
	/* A PLT's rule tests the low bits of the program counter, which loading does not change. */
	if (reg == ARCH_PC)
		return (struct cfi_value){ .base = CONSTANT, .offset = (address + offset) & 0xfff };
	if (reg >= ARCH_REGISTERS || offset != (int32_t)offset)
		return (struct cfi_value){ .base = CFI_UNKNOWN };
	return (struct cfi_value){ .base = reg, .offset = offset };
}

/* Whether @op only pushes a value. */
static bool fold_operand(const Dwarf_Op *op, uint64_t address, struct cfi_value *value)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = register_plus(op->atom - DW_OP_breg0, op->number, address);
	else if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		*value = register_plus(op->number, op->atom == DW_OP_bregx ? op->number2 : 0,
				       address);
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = (struct cfi_value){ .base = CFI_CFA };
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = (struct cfi_value){ .base = CONSTANT, .offset = op->atom - DW_OP_lit0 };
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts &&
		 (int64_t)op->number == (int32_t)op->number)
		*value = (struct cfi_value){ .base = CONSTANT, .offset = op->number };
	else
		return false;
	return true;
}

static bool fold_addition(struct cfi_value *value, int64_t addend)
{
	int32_t *offset = value->load ? &value->then_offset : &value->offset;

	return !__builtin_add_overflow(*offset, addend, offset);
}

static bool fold_binary(uint8_t atom, struct cfi_value *left, const struct cfi_value *right)
{
	if (right->base != CONSTANT)
		return false;
	if (atom == DW_OP_plus || atom == DW_OP_minus)
		return fold_addition(left,
				     atom == DW_OP_plus ? right->offset : -(int64_t)right->offset);
	if (left->base != CONSTANT)
		return false;
	if (atom == DW_OP_and)
		left->offset &= right->offset;
	else if (atom == DW_OP_ge)
		left->offset = left->offset >= right->offset;
	else if (atom == DW_OP_shl)
		left->offset = (uint32_t)left->offset << (right->offset & 31);
	else
		return false;
	return true;
}

/* Compilers, linkers and the C library use only what fits a cfi_value. The rest is unknown. */
static struct cfi_value fold(const Dwarf_Op *ops, size_t count, uint64_t address, bool is_location)
{
	struct cfi_value stack[EXPRESSION_DEPTH + 1], *top = stack;
	bool ok = true;

	*top = (struct cfi_value){ .base = CFI_UNKNOWN };
	for (const Dwarf_Op *op = ops; ok && op < ops + count; op++) {
		if (op->atom == DW_OP_regx || op->atom == DW_OP_stack_value)
			is_location = false;
		if (top < stack + EXPRESSION_DEPTH && fold_operand(op, address, top + 1))
			top++;
		else if (op->atom == DW_OP_plus_uconst)
			ok = fold_addition(top, op->number);
		else if (op->atom == DW_OP_deref)
			top->load = ok = !top->load && top->base != CONSTANT;
		else if (op->atom != DW_OP_stack_value &&
			 (ok = top > stack + 1 && fold_binary(op->atom, top - 1, top)))
			top--;
	}
	if (!ok || top->base == CONSTANT)
		return (struct cfi_value){ .base = CFI_UNKNOWN };
	top->then_load = is_location;
	return *top;
}

static void describe_frame(Dwarf_Frame *frame, uint64_t address, struct cfi_rule *rule)
{
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t count;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (link < 0 || link >= ARCH_REGISTERS || dwarf_frame_cfa(frame, &ops, &count))
		return;
	rule->cfa = fold(ops, count, address, false);
	if (dwarf_frame_register(frame, link, room, &ops, &count))
		return;
	/* libdw gives an undefined register no operations, and an unchanged one no array either. */
	rule->kind = !count && ops ? CFI_OUTERMOST : is_signal ? CFI_SIGNAL : CFI_CALL;
	add_value(rule, ARCH_PC,
		  count ? fold(ops, count, address, true) : (struct cfi_value){ .base = link });

	/* Undefined counts as unchanged here: libdw takes rbx for undefined unless it is saved. */
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (!dwarf_frame_register(frame, reg, room, &ops, &count) && count)
			add_value(rule, reg, fold(ops, count, address, true));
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

static int read_sections(struct cfi_table *table, Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return 0;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
		struct range range = { header.sh_addr, header.sh_addr + header.sh_size };

		table->debug_frame_unread |= text_ends_with(name, "debug_frame");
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
	map_free(&table->by_offset);
	intern_free(&table->rules);
	free(table);
}
