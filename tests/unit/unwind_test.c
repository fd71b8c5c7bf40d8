/* The unwinder on plain arrays, with each architecture's kind of frame, and the folding of rules. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dwarf.h>
#include <string.h>

#include "libcollect/stack/unwind.h"
#include "libimage/expression.h"

#define BASE 0x7000
#define SLOT(index) (BASE + 8 * (index))
#define SCRATCH 3 /* stands for a link register */

static uint64_t words[32];
static struct unwind unwind;
static const struct cfi_rule no_rule = { .kind = CFI_NONE };
static union {
	struct cfi_rule rule;
	char room[sizeof(struct cfi_rule) + 4 * sizeof(struct cfi_value)];
} made;

/* The registers keep this machine's numbers, whatever @machine is. */
static void begin(uint16_t machine, uint64_t fp, uint8_t granules)
{
	struct record_registers registers = { 0 };
	struct record_sample sample = { .registers = &registers,
					.stack = words,
					.stack_size = sizeof(words),
					.vector_granules = granules };

	memset(words, 0, sizeof(words));
	registers.values[ARCH_SP] = BASE;
	registers.values[ARCH_FP] = fp;
	registers.values[SCRATCH] = 0x333;
	unwind_begin(&unwind, &sample);
	unwind.frames = &arch_find(machine)->frames;
}

static const struct cfi_rule *call_rule(struct cfi_value cfa, struct cfi_value pc)
{
	made.rule.kind = CFI_CALL;
	made.rule.count = 1;
	made.rule.cfa = cfa;
	made.rule.values[0] = pc;
	made.rule.values[0].target = ARCH_PC;
	return &made.rule;
}

static const struct cfi_value pushed = { .base = CFI_CFA, .offset = -8, .then_load = true };
static const struct cfi_value linked = { .base = SCRATCH };

static struct cfi_value sp_plus(int32_t offset, int32_t scale)
{
	return (struct cfi_value){ .base = ARCH_SP, .offset = offset, .scale = scale };
}

static void assert_steps_to(const struct cfi_rule *rule, uint64_t pc, uint64_t sp)
{
	assert_int_equal(unwind_step(&unwind, rule), UNWIND_CALLER);
	assert_int_equal(unwind.registers[ARCH_PC], pc);
	assert_int_equal(unwind.registers[ARCH_SP], sp);
}

static void rules_climb_until_the_copy_ends(void **state)
{
	begin(EM_X86_64, 0, 0);
	words[15] = 0x111;
	words[31] = 0x222;
	assert_steps_to(call_rule(sp_plus(128, 0), pushed), 0x111, SLOT(16));
	assert_steps_to(&made.rule, 0x222, SLOT(32));
	assert_int_equal(unwind_step(&unwind, &made.rule), UNWIND_CUT);
}

static void a_frame_pointer_must_climb(void **state)
{
	begin(EM_X86_64, SLOT(4), 0);
	words[4] = SLOT(2);
	words[5] = 0x111;
	assert_steps_to(&no_rule, 0x111, SLOT(6));
	assert_int_equal(unwind_step(&unwind, &no_rule), UNWIND_CUT);
}

static void a_signature_is_no_part_of_an_address(void **state)
{
	begin(EM_AARCH64, SLOT(4), 0);
	words[5] = 0x005a000000000111;
	assert_steps_to(&no_rule, 0x111, SLOT(6));
}

static void a_scalable_frame_needs_the_vector_length(void **state)
{
	for (uint8_t granules = 2; granules <= 16; granules *= 2) {
		begin(EM_AARCH64, 0, granules);
		words[1 + granules] = 0x111;
		assert_steps_to(call_rule(sp_plus(16, 8), pushed), 0x111, SLOT(2 + granules));
	}
	begin(EM_AARCH64, 0, 0);
	assert_int_equal(unwind_step(&unwind, &made.rule), UNWIND_CUT);
}

static void only_power_has_callers_without_a_frame(void **state)
{
	begin(EM_AARCH64, 0, 0);
	assert_steps_to(call_rule(sp_plus(16, 0), linked), 0x333, SLOT(2));
	assert_int_equal(unwind_step(&unwind, call_rule(sp_plus(0, 0), linked)), UNWIND_CUT);

	begin(EM_PPC64, 0, 0);
	assert_steps_to(call_rule(sp_plus(16, 0), linked), 0x333, SLOT(2));
	assert_steps_to(call_rule(sp_plus(0, 0), linked), 0x333, SLOT(2));
	assert_int_equal(unwind_step(&unwind, &made.rule), UNWIND_CUT);
}

static void a_back_chain_ends_at_zero(void **state)
{
	begin(EM_PPC64, 0, 0);
	words[0] = SLOT(4);
	words[6] = 0x111;
	assert_steps_to(&no_rule, 0x111, SLOT(4));
	assert_int_equal(unwind_step(&unwind, &no_rule), UNWIND_WHOLE);

	begin(EM_PPC64, 0, 0);
	words[0] = SLOT(0);
	words[2] = 0x111;
	assert_int_equal(unwind_step(&unwind, &no_rule), UNWIND_CUT);
}

static void an_empty_link_register_is_no_end(void **state)
{
	begin(EM_PPC64, 0, 0);
	words[0] = SLOT(4);
	unwind.registers[SCRATCH] = 0;
	assert_int_not_equal(unwind_step(&unwind, call_rule(sp_plus(0, 0), linked)), UNWIND_WHOLE);
}

#define FOLD(is_location, ...)                      \
	cfi_fold((const Dwarf_Op[]){ __VA_ARGS__ }, \
		 ARRAY_SIZE(((const Dwarf_Op[]){ __VA_ARGS__ })), 0, is_location)
#define OP(name, value)                                 \
	{                                               \
		.atom = DW_OP_##name, .number = (value) \
	}

static void expressions_fold_or_are_unknown(void **state)
{
	struct cfi_value value =
		FOLD(false, OP(breg1, 352), OP(deref, 0), OP(plus_uconst, 8), OP(deref, 0));

	assert_true(value.base == 1 && value.offset == 352 && value.load);
	assert_true(value.then_offset == 8 && value.then_load);
	value = FOLD(false, OP(breg1, 0), OP(lit3, 0), OP(lit8, 0), OP(mul, 0), OP(plus, 0));
	assert_true(value.base == 1 && value.offset == 24 && !value.load && !value.then_load);

	assert_int_equal(FOLD(true, OP(breg1, 0), OP(deref, 0), OP(deref, 0)).base, CFI_UNKNOWN);
	assert_int_equal(FOLD(false, OP(breg1, 0), OP(plus, 0)).base, CFI_UNKNOWN);
	assert_int_equal(FOLD(false, OP(deref, 0)).base, CFI_UNKNOWN);
	assert_int_equal(FOLD(false, OP(breg1, INT32_MAX), OP(plus_uconst, 1)).base, CFI_UNKNOWN);
	assert_int_equal(FOLD(false, OP(breg1, 0), OP(lit2, 0), OP(mul, 0)).base, CFI_UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_climb_until_the_copy_ends),
		cmocka_unit_test(a_frame_pointer_must_climb),
		cmocka_unit_test(a_signature_is_no_part_of_an_address),
		cmocka_unit_test(a_scalable_frame_needs_the_vector_length),
		cmocka_unit_test(only_power_has_callers_without_a_frame),
		cmocka_unit_test(a_back_chain_ends_at_zero),
		cmocka_unit_test(an_empty_link_register_is_no_end),
		cmocka_unit_test(expressions_fold_or_are_unknown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
