/* What instructions do to memory and registers, from objdump's text and from their bytes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>
#include <inttypes.h>

#include "libarch/arch.h"
#include "libutil/text.h"

#define AX_AND_DX 0x5

static struct arch_access access_of(const char *text)
{
	return arch_access_of(&arch_find(EM_X86_64)->isa, text);
}

static void operands_have_their_direction_and_size(void **state)
{
	static const struct {
		const char *text;
		bool loads;
		bool stores;
		uint8_t size;
	} cases[] = {
		{ .text = "mov    %eax,0x8(%rdi)", .stores = true, .size = 4 },
		{ .text = "addq   $0x1,(%rdi)", .loads = true, .stores = true, .size = 8 },
		{ .text = "vaddsd (%rdi),%xmm0,%xmm1", .loads = true, .size = 8 },
		{ .text = "vmovups %zmm0,(%rdi){%k1}", .stores = true, .size = 64 },
		{ .text = "vmovups (%rdi),%zmm0{%k1}{z}", .loads = true, .size = 64 },
		{ .text = "vmulpd (%rdi){1to8},%zmm0,%zmm1", .loads = true },
		{ .text = "vpmaxsd (%rdi),%ymm0,%ymm1", .loads = true, .size = 32 },
		{ .text = "vpmaskmovd %ymm0,%ymm1,(%rdi)", .stores = true, .size = 32 },
		{ .text = "imulq  (%rdi,%rax,8)", .loads = true },
		{ .text = "imul   (%rdi),%ecx", .loads = true, .size = 4 },
		{ .text = "{vex} vpdpbusd (%rdi),%ymm0,%ymm1", .loads = true, .size = 32 },
		{ .text = "{evex} vmovsd %xmm0,(%rdi)", .stores = true, .size = 8 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct arch_access got = access_of(cases[i].text);

		if (got.loads != cases[i].loads || got.stores != cases[i].stores ||
		    got.size != cases[i].size)
			fail_msg("%s: loads %d, stores %d, size %d", cases[i].text, got.loads,
				 got.stores, got.size);
	}
}

static void only_imul_of_one_operand_writes_ax_and_dx(void **state)
{
	assert_int_equal(access_of("imulq  (%rdi,%rsi,8)").written_registers & AX_AND_DX,
			 AX_AND_DX);
	assert_int_equal(access_of("imul   %rsi").written_registers & AX_AND_DX, AX_AND_DX);
	assert_int_equal(access_of("imul   (%rdi,%rsi,8),%rcx").written_registers & AX_AND_DX, 0);
}

static struct arch_step step_of(uint16_t machine, const char *code, size_t size)
{
	struct arch_step step = { 0 };

	assert_true(arch_find(machine)->frames.decode((const uint8_t *)code, size, &step));
	assert_int_equal(step.size, size);
	return step;
}

static void pause_and_xchg_are_no_padding(void **state)
{
	assert_int_equal(step_of(EM_X86_64, "\x90", 1).traits, ARCH_TRAIT_NOP);
	assert_int_equal(step_of(EM_X86_64, "\x66\x90", 2).traits, ARCH_TRAIT_NOP);
	assert_int_equal(step_of(EM_X86_64, "\xf3\x90", 2).traits, 0);
	assert_int_equal(step_of(EM_X86_64, "\x49\x90", 2).traits, 0);
}

static void arm64_and_power_have_their_direction_and_size(void **state)
{
	static const struct {
		uint16_t machine;
		const char *text;
		bool loads;
		bool stores;
		uint8_t size;
		uint64_t written;
	} cases[] = {
		{ .machine = EM_AARCH64,
		  .text = "ldp x1, x2, [x0], #16",
		  .loads = true,
		  .size = 16,
		  .written = 0x7 },
		{ .machine = EM_AARCH64, .text = "stnp q0, q1, [x0]", .stores = true, .size = 32 },
		{ .machine = EM_AARCH64,
		  .text = "ldxp x1, x2, [x0]",
		  .loads = true,
		  .size = 16,
		  .written = 0x6 },
		{ .machine = EM_AARCH64,
		  .text = "stlxr w1, x2, [x0]",
		  .stores = true,
		  .size = 8,
		  .written = 0x2 },
		{ .machine = EM_AARCH64,
		  .text = "ldaddalb w1, w2, [x0]",
		  .loads = true,
		  .stores = true,
		  .size = 1,
		  .written = 0x6 },
		{ .machine = EM_AARCH64,
		  .text = "swp x1, x2, [x0]",
		  .loads = true,
		  .stores = true,
		  .size = 8,
		  .written = 0x6 },
		{ .machine = EM_AARCH64,
		  .text = "casal w1, w2, [x0]",
		  .loads = true,
		  .stores = true,
		  .size = 4,
		  .written = 0x6 },
		{ .machine = EM_PPC64,
		  .text = "stdu r1,-32(r1)",
		  .stores = true,
		  .size = 8,
		  .written = 0x2 },
		{ .machine = EM_PPC64,
		  .text = "pld r3,8(r4)",
		  .loads = true,
		  .size = 8,
		  .written = 0x8 },
		{ .machine = EM_PPC64, .text = "pstw r3,8(r4)", .stores = true, .size = 4 },
		{ .machine = EM_PPC64, .text = "lxvp vs32,0(r3)", .loads = true, .size = 32 },
		{ .machine = EM_PPC64, .text = "lxvwsx vs1,r3,r4", .loads = true, .size = 4 },
	};
	size_t wrong = 0;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct arch_access got =
			arch_access_of(&arch_find(cases[i].machine)->isa, cases[i].text);

		if (got.loads == cases[i].loads && got.stores == cases[i].stores &&
		    got.size == cases[i].size && got.written_registers == cases[i].written)
			continue;
		print_error("%s: loads %d, stores %d, size %d, writes %#" PRIx64 "\n",
			    cases[i].text, got.loads, got.stores, got.size, got.written_registers);
		wrong++;
	}
	assert_int_equal(wrong, 0);
}

static void every_atomic_of_arm64_is_known(void **state)
{
	static const char *const texts[] = { "steor x0, [x2]", "ldsmaxal x0, x1, [x2]",
					     "stuminb w0, [x2]" };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		unsigned int traits;

		arch_classify(&arch_find(EM_AARCH64)->isa, texts[i], &traits);
		assert_true(traits & ARCH_TRAIT_ATOMIC);
	}
}

static void a_pair_overwrites_its_base_last(void **state)
{
	/* ldp x29, x30, [x29] */
	struct arch_step step = step_of(EM_AARCH64, "\xbd\x7b\x40\xa9", 4);

	assert_int_equal(step.move_count, 2);
	assert_int_equal(step.moves[0].reg, 30);
	assert_int_equal(step.moves[0].offset, 8);
	assert_int_equal(step.moves[1].reg, 29);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_have_their_direction_and_size),
		cmocka_unit_test(only_imul_of_one_operand_writes_ax_and_dx),
		cmocka_unit_test(pause_and_xchg_are_no_padding),
		cmocka_unit_test(arm64_and_power_have_their_direction_and_size),
		cmocka_unit_test(every_atomic_of_arm64_is_known),
		cmocka_unit_test(a_pair_overwrites_its_base_last),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
