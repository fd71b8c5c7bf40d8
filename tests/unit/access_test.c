/* What x86 instructions do to memory and registers, from objdump's text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <elf.h>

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operands_have_their_direction_and_size),
		cmocka_unit_test(only_imul_of_one_operand_writes_ax_and_dx),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
