/* libdw finds and runs the frame description for an address. Its result, a DWARF expression for
 * each register, is folded into a cfi_rule.
 */
#include "libimage/cfi/expression.h"
#include "libimage/cfi/internal.h"

void cfi_describe_frame(const struct arch_frames *frames, Dwarf_CFI *cfi, uint64_t address,
			struct cfi_rule *rule)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op room[3], *ops;
	bool is_signal;
	size_t count;
	int link;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return;
	link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	if (link < 0 || cfi_register(frames, link) == CFI_UNKNOWN ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return;
	rule->cfa = cfi_fold(frames, ops, count, address, false);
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
		cfi_rule_add(rule, ARCH_PC, cfi_fold(frames, ops, count, address, true));
	else
		cfi_rule_add(rule, ARCH_PC,
			     (struct cfi_value){ .base = cfi_register(frames, link) });

	/* Undefined counts as unchanged here: libdw takes rbx for undefined unless it is saved. */
	for (int reg = 0; reg < ARCH_PC; reg++) {
		uint8_t number = frames->registers[reg].dwarf;

		if (number != ARCH_NO_REGISTER &&
		    !dwarf_frame_register(frame, number, room, &ops, &count) && count)
			cfi_rule_add(rule, reg, cfi_fold(frames, ops, count, address, true));
	}
}

/* This reads all the debug sections, so it waits until it is needed. */
static Dwarf_CFI *debug_frame(struct cfi_table *table)
{
	const struct image *holder = table->image;

	if (!table->debug_frame_was_sought) {
		table->debug_frame_was_sought = true;
		if (!cfi_has_debug_frame(holder))
			holder = table->debug_file = cfi_debug_file_open(holder);
		if (holder)
			table->dwarf = dwarf_begin_elf(image_elf(holder), DWARF_C_READ, NULL);
	}
	return dwarf_getcfi(table->dwarf);
}

void cfi_describe_written(struct cfi_table *table, uint64_t address, struct cfi_rule *rule)
{
	cfi_describe_frame(table->frames, table->eh_frame, address, rule);
	if (rule->kind == CFI_NONE)
		cfi_describe_frame(table->frames, debug_frame(table), address, rule);
}
