/* The unwinder, on stacks that are plain arrays and on rules that are written out here. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "libcollect/stack/unwind.h"

#define WORDS 64
#define WORD 8
#define BOTTOM 0x7000
#define AT(index) (BOTTOM + (index)*WORD)
#define OTHER 3 /* a register with no special use */
#define MAX_VALUES 3

#define SAVED(reg, at)                                                              \
	{                                                                           \
		.target = (reg), .base = CFI_CFA, .offset = (at), .then_load = true \
	}

struct rule {
	enum cfi_kind kind;
	struct cfi_value cfa;
	size_t count;
	struct cfi_value values[MAX_VALUES];
};

static const struct rule no_rule = { .kind = CFI_NONE };
static const struct rule outermost = { .kind = CFI_OUTERMOST };
/* A frame of two words: the caller's frame pointer, and the return address. */
static const struct rule by_sp = { .kind = CFI_CALL,
				   .cfa = { .base = ARCH_SP, .offset = 16 },
				   .count = 2,
				   .values = { SAVED(ARCH_FP, -16), SAVED(ARCH_PC, -8) } };
static const struct rule by_fp = { .kind = CFI_CALL,
				   .cfa = { .base = ARCH_FP, .offset = 16 },
				   .count = 2,
				   .values = { SAVED(ARCH_FP, -16), SAVED(ARCH_PC, -8) } };
static const struct rule by_other = { .kind = CFI_CALL,
				      .cfa = { .base = OTHER, .offset = 8 },
				      .count = 1,
				      .values = { SAVED(ARCH_PC, -8) } };
/* A leaf whose return address is still in a register. */
static const struct rule frameless = { .kind = CFI_CALL,
				       .cfa = { .base = ARCH_SP },
				       .count = 1,
				       .values = { { .target = ARCH_PC, .base = OTHER } } };

static uint64_t stack[WORDS];
static struct record_registers registers;
static struct record_sample sample;
static struct arch_frames frames;
static struct unwind unwind;

static int reset(void **state)
{
	memset(stack, 0, sizeof(stack));
	registers =
		(struct record_registers){ .values = { [ARCH_SP] = BOTTOM, [ARCH_PC] = 0x100 } };
	sample = (struct record_sample){ .registers = &registers,
					 .stack = stack,
					 .stack_size = sizeof(stack) };
	frames = (struct arch_frames){ .word_size = WORD, .record = ARCH_RECORD_AT_TOP };
	return 0;
}

static void begin(void)
{
	unwind_begin(&unwind, &sample);
	unwind.frames = &frames;
}

static enum unwind_step step(const struct rule *from)
{
	AUTO_FREE struct cfi_rule *rule = malloc(sizeof(*rule) + sizeof(from->values));

	*rule = (struct cfi_rule){ .kind = from->kind, .count = from->count, .cfa = from->cfa };
	memcpy(rule->values, from->values, sizeof(from->values));
	return unwind_step(&unwind, rule);
}

static void assert_leads_to(const struct rule *rule, uint64_t pc, uint64_t sp)
{
	assert_int_equal(step(rule), UNWIND_CALLER);
	assert_int_equal(unwind.registers[ARCH_PC], pc);
	assert_int_equal(unwind.registers[ARCH_SP], sp);
}

static void put_record(size_t index, uint64_t frame_pointer, uint64_t return_address)
{
	stack[index] = frame_pointer;
	stack[index + 1] = return_address;
}

static void rules_and_frame_pointers_mix(void **state)
{
	put_record(0, AT(6), 0x200);
	put_record(6, AT(20), 0x300);
	put_record(20, 0, 0x400);
	begin();
	assert_false(unwind.is_return);
	assert_leads_to(&by_sp, 0x200, AT(2));
	assert_true(unwind.is_return);
	assert_leads_to(&no_rule, 0x300, AT(8));
	assert_leads_to(&by_fp, 0x400, AT(22));
	assert_int_equal(step(&outermost), UNWIND_WHOLE);
}

static void a_return_address_must_lie_wholly_in_the_copy(void **state)
{
	put_record(0, 0, 0x200);
	for (sample.stack_size = 0; sample.stack_size < 2 * WORD; sample.stack_size++) {
		begin();
		assert_int_equal(step(&by_sp), UNWIND_CUT);
	}
	begin();
	assert_leads_to(&by_sp, 0x200, AT(2));
}

static void a_frame_pointer_must_lead_up_the_stack(void **state)
{
	static const uint64_t wrong[] = { 0, AT(0), AT(4) + 1, AT(WORDS - 1), UINT64_MAX - 7 };

	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		registers.values[ARCH_FP] = AT(0);
		put_record(0, wrong[i], 0x200);
		begin();
		assert_leads_to(&no_rule, 0x200, AT(2));
		assert_int_equal(step(&no_rule), UNWIND_CUT);
	}
}

static void only_the_innermost_frame_may_be_empty(void **state)
{
	registers.values[OTHER] = 0x200;
	begin();
	assert_leads_to(&frameless, 0x200, AT(0));
	assert_int_equal(step(&frameless), UNWIND_CUT);
}

static void a_register_that_may_have_been_reused_is_not_trusted(void **state)
{
	registers.values[OTHER] = AT(10);
	registers.values[ARCH_FP] = AT(0);
	put_record(0, 0, 0x200);
	stack[10] = 0x300;
	begin();
	assert_leads_to(&by_sp, 0x200, AT(2));
	assert_leads_to(&by_other, 0x300, AT(11));

	begin();
	assert_leads_to(&no_rule, 0x200, AT(2));
	assert_int_equal(step(&by_other), UNWIND_CUT);

	sample.flags = RECORD_ONLY_SP_AND_PC;
	begin();
	assert_int_equal(step(&by_fp), UNWIND_CUT);
}

static void an_epilogue_keeps_the_register_that_it_has_popped(void **state)
{
	struct rule after_pop = by_sp;

	after_pop.cfa.offset = 8;
	registers.values[ARCH_FP] = AT(4);
	stack[0] = 0x200;
	put_record(4, 0, 0x300);
	begin();
	assert_leads_to(&after_pop, 0x200, AT(1));
	assert_leads_to(&by_fp, 0x300, AT(6));
}

static void a_signal_leads_to_an_interrupted_frame_on_any_stack(void **state)
{
	const struct rule signal = { .kind = CFI_SIGNAL,
				     .cfa = { .base = ARCH_SP, .offset = 16 },
				     .count = 2,
				     .values = { SAVED(ARCH_SP, -16), SAVED(ARCH_PC, -8) } };

	put_record(0, 0x1000, 0x200);
	begin();
	assert_leads_to(&signal, 0x200, 0x1000);
	assert_false(unwind.is_return);
	assert_int_equal(step(&by_sp), UNWIND_CUT);
}

static void a_realigned_frame_is_left_through_its_saved_pointer(void **state)
{
	struct rule realigned = by_other;

	realigned.cfa = (struct cfi_value){ .base = ARCH_FP, .offset = -8, .load = true };
	registers.values[ARCH_FP] = AT(3);
	stack[2] = AT(9);
	stack[8] = 0x200;
	begin();
	assert_leads_to(&realigned, 0x200, AT(9));
}

/* As on arm64. */
static void a_signed_record_may_lie_anywhere_in_its_frame(void **state)
{
	frames = (struct arch_frames){ .word_size = WORD,
				       .record = ARCH_RECORD_ANYWHERE,
				       .signature_bits = 0xffffULL << 48 };
	registers.values[ARCH_FP] = AT(0);
	put_record(0, AT(10), 0x5aULL << 48 | 0x200);
	put_record(10, 0, 0x300);
	begin();
	assert_leads_to(&no_rule, 0x200, AT(2));
	assert_leads_to(&by_sp, 0x300, AT(12));
}

static void a_scalable_frame_needs_the_length_of_a_vector(void **state)
{
	struct rule scalable = by_sp;

	scalable.cfa.scale = 16;
	put_record(8, 0, 0x200);
	begin();
	assert_int_equal(step(&scalable), UNWIND_CUT);
	sample.vector_granules = 4;
	begin();
	assert_leads_to(&scalable, 0x200, AT(10));
}

/* As on POWER. */
static void a_back_chain_ends_at_zero(void **state)
{
	frames.record = ARCH_BACK_CHAIN;
	stack[0] = AT(8);
	stack[8 + ARCH_BACK_CHAIN_RETURN_AT / WORD] = 0x200;
	begin();
	assert_leads_to(&no_rule, 0x200, AT(8));
	assert_int_equal(step(&no_rule), UNWIND_WHOLE);

	stack[8] = AT(0);
	begin();
	assert_leads_to(&no_rule, 0x200, AT(8));
	assert_int_equal(step(&no_rule), UNWIND_CUT);
}

static void every_walk_of_a_seeded_stack_ends(void **state)
{
	const struct rule *const rules[] = { &no_rule, &by_sp, &by_fp, &by_other, &frameless };
	unsigned int seed = 1;
	int longest = 0;

	for (int run = 0; run < 5000; run++) {
		int steps = 0;

		for (size_t i = 0; i < WORDS; i++)
			stack[i] = AT(rand_r(&seed) % (WORDS + 8)) - 4 * WORD;
		registers.values[ARCH_FP] = stack[1];
		registers.values[OTHER] = stack[2];
		frames.record = run % (ARCH_BACK_CHAIN + 1);
		begin();
		while (step(rules[rand_r(&seed) % ARRAY_SIZE(rules)]) == UNWIND_CALLER) {
			steps++;
			assert_true(steps <= 2 * WORDS);
		}
		longest = MAX(longest, steps);
	}
	assert_true(longest >= 5);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(rules_and_frame_pointers_mix),
		TEST(a_return_address_must_lie_wholly_in_the_copy),
		TEST(a_frame_pointer_must_lead_up_the_stack),
		TEST(only_the_innermost_frame_may_be_empty),
		TEST(a_register_that_may_have_been_reused_is_not_trusted),
		TEST(an_epilogue_keeps_the_register_that_it_has_popped),
		TEST(a_signal_leads_to_an_interrupted_frame_on_any_stack),
		TEST(a_realigned_frame_is_left_through_its_saved_pointer),
		TEST(a_signed_record_may_lie_anywhere_in_its_frame),
		TEST(a_scalable_frame_needs_the_length_of_a_vector),
		TEST(a_back_chain_ends_at_zero),
		TEST(every_walk_of_a_seeded_stack_ends),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
