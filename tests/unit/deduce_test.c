/* Each architecture's decoder on known instructions; and deduction on seeded damage to real code. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>

#include "libimage/cfi.h"
#include "libimage/symbols.h"
#include "libutil/file.h"

#define CODE(text) .code = (text), .size = sizeof(text) - 1

struct sample {
	uint16_t machine;
	const char *code;
	size_t size;
	uint8_t control;
	int64_t distance;
	int32_t growth; /* of the stack */
};

static const struct sample samples[] = {
	{ .machine = EM_X86_64, CODE("\x41\x54"), .growth = 8 }, /* push %r12 */
	{ .machine = EM_X86_64, CODE("\x48\x81\xec\x00\x01\x00\x00"), .growth = 256 }, /* sub */
	{ .machine = EM_X86_64, CODE("\x48\x8d\x64\x24\x18"), .growth = -24 }, /* lea */
	{ .machine = EM_X86_64, CODE("\x49\x83\xc4\x08") }, /* add $8, %r12 */
	{ .machine = EM_X86_64, CODE("\x48\xb8\x01\x02\x03\x04\x05\x06\x07\x08") }, /* movabs */
	{ .machine = EM_X86_64, CODE("\x66\xf7\x07\x01\x02") }, /* testw */
	{ .machine = EM_X86_64, CODE("\xc4\xe3\x7d\x39\xc1\x01") }, /* vextracti128 */
	{ .machine = EM_X86_64, CODE("\x62\xf1\xfe\x48\x6f\x44\x24\x01") }, /* vmovdqu64 */
	{ .machine = EM_X86_64, CODE("\x8f\xea\x78\x10\xd8\x34\x12\x00\x00") }, /* XOP's bextr */
	{ .machine = EM_X86_64, CODE("\x62\xf5\x7c\x48\x58\xc1") }, /* vaddph */
	{ .machine = EM_X86_64, CODE("\x75\xfb"), .control = ARCH_CONTROL_BRANCH, .distance = -3 },
	{ .machine = EM_X86_64, CODE("\x41\xff\x55\x08"), .control = ARCH_CONTROL_CALL },
	{ .machine = EM_386, CODE("\x48") }, /* dec %eax */
	{ .machine = EM_386, CODE("\xc2\x04\x00"), .control = ARCH_CONTROL_STOP, .growth = -8 },
	{ .machine = EM_AARCH64, CODE("\xfd\x7b\xbe\xa9"), .growth = 32 }, /* stp x29, x30 */
	{ .machine = EM_AARCH64, CODE("\xe8\x27\xc4\x6c"), .growth = -64 }, /* ldp d8, d9 */
	{ .machine = EM_AARCH64, CODE("\xff\x07\x40\xd1"), .growth = 4096 }, /* sub */
	{ .machine = EM_AARCH64,
	  CODE("\xfe\xff\xff\x97"),
	  .control = ARCH_CONTROL_CALL,
	  .distance = -8 },
	{ .machine = EM_PPC64, CODE("\xe1\xff\x21\xf8"), .growth = 32 }, /* stdu */
	{ .machine = EM_PPC64, CODE("\x20\x00\x21\x38"), .growth = -32 }, /* addi */
	{ .machine = EM_PPC64, CODE("\x21\x04\x80\x4e"), .control = ARCH_CONTROL_CALL }, /* bctrl */
};

static int32_t growth_of(uint16_t machine, const struct arch_step *step)
{
	uint8_t sp = 7;
	int32_t growth = 0;

	if (machine == EM_AARCH64)
		sp = 31;
	if (machine == EM_PPC64)
		sp = 1;
	for (size_t i = 0; i < step->move_count; i++)
		if (step->moves[i].kind == ARCH_MOVE_ADD && step->moves[i].reg == sp)
			growth -= step->moves[i].offset;
	return growth;
}

static void instructions_have_their_length_and_effect(void **state)
{
	for (const struct sample *sample = samples; sample < samples + ARRAY_SIZE(samples);
	     sample++) {
		arch_decode_fn decode = arch_find(sample->machine)->frames.decode;
		struct arch_step step = { 0 }, cut = { 0 };

		assert_true(decode((const uint8_t *)sample->code, sample->size, &step));
		assert_int_equal(step.size, sample->size);
		assert_int_equal(step.control, sample->control);
		assert_int_equal(step.distance, sample->distance);
		assert_int_equal(growth_of(sample->machine, &step), sample->growth);
		assert_false(decode((const uint8_t *)sample->code, sample->size - 1, &cut));
	}
}

static void instructions_of_unknown_length_are_refused(void **state)
{
	static const struct sample unknown[] = {
		/* APX's sub $256, %rsp, %rax */
		{ .machine = EM_X86_64, CODE("\x62\xf4\xfc\x18\x81\xec\x00\x01\x00\x00") },
		{ .machine = EM_386, CODE("\x67\x8b\x87\x34\x12\x90\x90") }, /* mov 0x1234(%bx) */
	};

	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++) {
		arch_decode_fn decode = arch_find(unknown[i].machine)->frames.decode;
		struct arch_step step = { 0 };

		assert_false(decode((const uint8_t *)unknown[i].code, unknown[i].size, &step));
	}
}

static unsigned int number_in(const char *variable, unsigned int otherwise)
{
	const char *text = getenv(variable);

	return text ? strtoul(text, NULL, 10) : otherwise;
}

static void any_bytes_are_decoded_within_their_bounds(void **state)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_PPC64 };
	unsigned int seed = number_in("FUZZ_SEED", 1);

	for (unsigned int i = 0; i < 10000 * number_in("FUZZ_ROUNDS", 10); i++) {
		size_t size = 1 + rand_r(&seed) % 20;
		AUTO_FREE uint8_t *code = malloc(size);
		struct arch_step step = { 0 };

		for (size_t at = 0; at < size; at++)
			code[at] = rand_r(&seed);
		if (!arch_find(machines[i % ARRAY_SIZE(machines)])
			     ->frames.decode(code, size, &step))
			continue;
		/* POWER tells the length of a prefixed instruction from its first word. */
		assert_true(step.size && (step.size <= size || step.size == 8));
		assert_true(step.move_count <= ARCH_MOST_MOVES);
	}
}

/* A copy of this program, without its rules and with one byte in a hundred of its code changed. */
static struct image *damaged_self(unsigned int *seed, GElf_Shdr *text)
{
	int fd = memfd_create("damaged", MFD_CLOEXEC);
	AUTO_FREE char *bytes = NULL;
	struct image *image;
	struct error err;
	GElf_Shdr rules;
	size_t size;

	assert_int_equal(file_read(AT_FDCWD, "/proc/self/exe", 1 << 28, &bytes, &size, &err), 0);
	assert_int_equal(image_open(&image, "/proc/self/exe", &err), 0);
	assert_non_null(image_section(image, ".text", text));
	assert_non_null(image_section(image, ".eh_frame", &rules));
	image_close(image);
	memset(bytes + rules.sh_offset, 0, rules.sh_size);
	for (size_t i = 0; i < text->sh_size / 100; i++)
		bytes[text->sh_offset + rand_r(seed) % text->sh_size] = (char)rand_r(seed);
	assert_int_equal(file_write_all(fd, bytes, size), 0);
	assert_int_equal(image_open_fd(&image, fd, "damaged", &err), 0);
	return image;
}

static void damaged_code_gives_rules_that_are_well_formed(void **state)
{
	unsigned int seed = number_in("FUZZ_SEED", 1), deduced = 0;

	for (unsigned int round = 0; round < number_in("FUZZ_ROUNDS", 10); round++) {
		GElf_Shdr text = { 0 };
		struct image *image = damaged_self(&seed, &text);
		struct cfi_table *table;
		struct error err;

		assert_int_equal(cfi_table_load(&table, image, &err), 0);
		for (int i = 0; i < 1000 && text.sh_size; i++) {
			uint64_t offset = text.sh_offset + rand_r(&seed) % text.sh_size;
			const struct cfi_rule *rule = cfi_table_find(table, offset, i % 2);

			if (rule->is_deduced)
				deduced++;
			assert_true(rule->count <= ARCH_REGISTERS);
			for (size_t at = 0; at < rule->count; at++) {
				assert_true(rule->values[at].target < ARCH_REGISTERS);
				assert_true(rule->values[at].base <= CFI_UNKNOWN);
			}
		}
		cfi_table_free(table);
		image_close(image);
	}
	assert_true(deduced > 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_have_their_length_and_effect),
		cmocka_unit_test(instructions_of_unknown_length_are_refused),
		cmocka_unit_test(any_bytes_are_decoded_within_their_bounds),
		cmocka_unit_test(damaged_code_gives_rules_that_are_well_formed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
