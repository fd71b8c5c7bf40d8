/* The tables of architectures, of compilers' macros, and of words in names. */
#include "libpp/advice/port/cpus.h"

#include <ctype.h>
#include <elf.h>
#include <string.h>

#include "libutil/text.h"

#define LONGEST_WORD 15
#define SEPARATORS "_-./+ "

const struct port_cpu port_cpus[PORT_CPUS] = {
	{ .name = "x86_64",
	  .aliases = TEXT_GLOBS("x86_64", "x86-64", "amd64"),
	  .machine = EM_X86_64,
	  .builds = PORT_X86,
	  .condition = "__x86_64__",
	  .vectors = "SSE2 or AVX2, from <immintrin.h>",
	  .long_double = "the x87's 80 bits, with 64 of precision and no vectors",
	  .has_signed_char = true,
	  .largest_page = 4096,
	  .largest_line = 64,
	  .pages = "4 KB",
	  .lines = "64 bytes" },
	{ .name = "arm64",
	  .aliases = TEXT_GLOBS("arm64", "aarch64"),
	  .machine = EM_AARCH64,
	  .builds = PORT_ARM,
	  .condition = "__aarch64__",
	  .vectors = "NEON, from <arm_neon.h>",
	  .shortcut = "SIMDe or sse2neon can translate SSE's intrinsics meanwhile.",
	  .long_double = "128 bits, computed in software and many times slower than double",
	  .largest_page = 65536,
	  .largest_line = 128,
	  .pages = "4, 16 or 64 KB, as the kernel was built",
	  .lines = "64 bytes on most CPUs, and 128 or more on some" },
	{ .name = "ppc64le",
	  .aliases = TEXT_GLOBS("ppc64le", "ppc64el", "powerpc64le"),
	  .machine = EM_PPC64,
	  .builds = PORT_POWER,
	  .condition = "__powerpc64__",
	  .vectors = "VSX, from <altivec.h>",
	  .shortcut =
		  "With -DNO_WARN_X86_INTRINSICS, gcc translates most of SSE's intrinsics meanwhile.",
	  .long_double = "a pair of doubles or IEEE's 128 bits, as the distribution chose",
	  .largest_page = 65536,
	  .largest_line = 128,
	  .pages = "64 KB as a rule",
	  .lines = "128 bytes" },
};

/* The first row that matches counts. */
static const struct port_predefined predefined[] = {
	{ .globs =
		  TEXT_GLOBS("__x86_64__", "__x86_64", "__amd64__", "__amd64", "_M_X64", "_M_AMD64",
			     "__MMX__", "__SSE__", "__SSE2__", "__SSE_MATH__", "__SSE2_MATH__"),
	  .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("__SSE3__", "__SSSE3__", "__SSE4_[12]__", "__POPCNT__", "__CRC32__"),
	  .builds = PORT_RANGE(PORT_X86_V2, PORT_X86_V4) },
	{ .globs = TEXT_GLOBS("__AVX__", "__AVX2__", "__BMI__", "__BMI2__", "__FMA__", "__F16C__",
			      "__LZCNT__", "__MOVBE__", "__AES__", "__PCLMUL__", "__ADX__",
			      "__RDRND__"),
	  .builds = PORT_RANGE(PORT_X86_V3, PORT_X86_V4) },
	{ .globs = TEXT_GLOBS("__AVX*__", "__SHA__", "__VAES__", "__VPCLMULQDQ__", "__GFNI__",
			      "__XOP__", "__FMA4__", "__SSE4A__"),
	  .builds = PORT_BIT(PORT_X86_V4) },
	{ .globs = TEXT_GLOBS("__aarch64__", "__AARCH64EL__", "_M_ARM64", "__ARM_64BIT_STATE",
			      "__ARM_ARCH_ISA_A64", "__ARM_NEON", "__ARM_FP",
			      "__ARM_FEATURE_UNALIGNED", "__ARM_FEATURE_CLZ", "__ARM_FEATURE_FMA"),
	  .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("__ARM_ARCH"), .builds = PORT_ARM, .value = 8 },
	{ .globs = TEXT_GLOBS("__ARM_FEATURE_SIMD32", "__ARM_FEATURE_DSP", "__ARM_FEATURE_MVE") },
	{ .globs = TEXT_GLOBS("__ARM_FEATURE_*"), .builds = PORT_BIT(PORT_ARM_LATEST) },
	{ .globs = TEXT_GLOBS("__powerpc64__", "__powerpc__", "__PPC64__", "__PPC__", "_ARCH_PPC",
			      "_ARCH_PPC64", "_ARCH_PWR[4-8]", "__ALTIVEC__", "__VEC__", "__VSX__",
			      "__POWER8_VECTOR__", "__CRYPTO__"),
	  .builds = PORT_POWER },
	{ .globs = TEXT_GLOBS("_CALL_ELF"), .builds = PORT_POWER, .value = 2 },
	{ .globs = TEXT_GLOBS("_ARCH_PWR9", "_ARCH_PWR10", "__POWER9_VECTOR__",
			      "__POWER10_VECTOR__", "__MMA__"),
	  .builds = PORT_BIT(PORT_POWER10) },
	{ .globs = TEXT_GLOBS("__linux__", "__linux", "__unix__", "__ELF__", "__LP64__", "_LP64",
			      "__STDC__", "__ATOMIC_SEQ_CST", "__ATOMIC_RELAXED",
			      "__ATOMIC_ACQUIRE", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__", "true"),
	  .builds = PORT_ALL },
	{ .globs = TEXT_GLOBS("__GNUC__"), .builds = PORT_ALL, .value = 12 },
	{ .globs = TEXT_GLOBS("__SIZEOF_POINTER__", "__SIZEOF_LONG__", "__SIZEOF_SIZE_T__"),
	  .builds = PORT_ALL,
	  .value = 8 },
	{ .globs = TEXT_GLOBS("__GLIBC__"), .builds = PORT_ALL, .value = 2 },
	{ .globs = TEXT_GLOBS("UINT_MAX", "UINT32_MAX"), .builds = PORT_ALL, .value = UINT32_MAX },
	{ .globs = TEXT_GLOBS("__SIZEOF_INT128__"), .builds = PORT_ALL, .value = 16 },
	{ .globs = TEXT_GLOBS("__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__", "__BYTE_ORDER",
			      "__LITTLE_ENDIAN"),
	  .builds = PORT_ALL,
	  .value = 1234 },
	{ .globs = TEXT_GLOBS("__ORDER_BIG_ENDIAN__", "__BIG_ENDIAN"),
	  .builds = PORT_ALL,
	  .value = 4321 },
	/* These look like the targets' own, but are those of 32-bit ARM or of Apple's compilers. */
	{ .globs = TEXT_GLOBS("__ARM_NEON__", "__arm64__", "__ppc64__"), .may_be_supplied = true },
	/* Other architectures, systems and compilers. */
	{ .globs = TEXT_GLOBS("__i[3-6]86*", "i386", "_X86_", "_M_*", "__arm__", "__arm",
			      "__thumb*", "__ARM_ARCH_[2-7]*", "__ARMEB__", "__AARCH64EB__",
			      "__ARM_BIG_ENDIAN", "__BIG_ENDIAN__", "__ppc__", "__riscv*",
			      "__s390*", "__mips*", "__sparc*", "__loongarch*", "__ia64*",
			      "__alpha*", "__hppa*", "__wasm*", "__ILP32__") },
	{ .globs = TEXT_GLOBS("_MSC_VER", "_WIN32", "_WIN64", "WIN32", "_WIN32_WCE", "__CYGWIN__",
			      "__MINGW*", "__APPLE__", "__MACH__", "__ANDROID__", "__*BSD__",
			      "_AIX", "__HAIKU__", "__BEOS__", "__native_client__", "__DragonFly__",
			      "__QNX*", "__GNU__", "__hpux", "__Fuchsia__", "sun", "__sun",
			      "__EMSCRIPTEN__", "__BORLANDC__", "__WATCOMC__", "__SUNPRO_C*",
			      "__ICCARM__", "__INTEL_COMPILER", "false") },
};

static const struct {
	const char *const *globs;
	struct port_words says;
	bool only_after_cpu;
} words[] = {
	{ .globs = TEXT_GLOBS("32", "v[4-7]*", "thumb*"),
	  .says.builds = PORT_FOREIGN,
	  .only_after_cpu = true },
	{ .globs = TEXT_GLOBS("64", "1", "2"), .only_after_cpu = true },
	{ .globs = TEXT_GLOBS("x86", "x8664", "x64", "amd64", "mmx", "sse", "sse[2-4]*", "ssse3",
			      "avx", "avx[0-9]*", "bmi", "bmi2", "clmul", "pclmul*", "xop", "aesni",
			      "shani"),
	  .says.builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("arm", "arm64", "aarch64", "armv[89]*", "neon", "neon64", "asimd",
			      "sve", "sve2", "pmull"),
	  .says.builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("ppc", "ppc64*", "powerpc*", "power[7-9]", "power10", "altivec",
			      "vsx"),
	  .says.builds = PORT_POWER },
	{ .globs = TEXT_GLOBS("i[3-6]86", "ia32", "aarch32", "arm32", "armv[4-7]*", "riscv*", "rvv",
			      "s390*", "mips*", "msa", "sparc*", "loongarch*", "loongson", "ia64",
			      "m68k", "bfin", "arm[45]*", "wasm*"),
	  .says.builds = PORT_FOREIGN },
	{ .globs = TEXT_GLOBS("c", "generic", "scalar", "portable", "fallback") },
	{ .globs = TEXT_GLOBS("have", "has", "use", "enable", "enabled", "with", "config"),
	  .says.is_switch = true },
	{ .globs = TEXT_GLOBS("no", "not", "disable", "disabled", "without"),
	  .says.is_negative = true },
};

const struct port_cpu *port_cpu_named(const char *name)
{
	for (size_t i = 0; i < PORT_CPUS; i++)
		if (text_matches(port_cpus[i].aliases, name))
			return &port_cpus[i];
	return NULL;
}

const struct port_cpu *port_cpu_of_machine(uint16_t machine)
{
	for (size_t i = 0; i < PORT_CPUS; i++)
		if (port_cpus[i].machine == machine)
			return &port_cpus[i];
	return NULL;
}

const struct port_predefined *port_predefined_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(predefined); i++)
		if (text_matches(predefined[i].globs, name))
			return &predefined[i];
	return NULL;
}

static const struct port_words *find_word(const char *text, size_t length, bool follows_cpu)
{
	char word[LONGEST_WORD + 1] = "";

	if (length > LONGEST_WORD)
		return NULL;
	for (size_t i = 0; i < length; i++)
		word[i] = tolower((unsigned char)text[i]);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if ((follows_cpu || !words[i].only_after_cpu) && text_matches(words[i].globs, word))
			return &words[i].says;
	return NULL;
}

/* A word ends at a sign, or where a capital follows a small letter. */
static size_t word_length(const char *text, size_t most)
{
	size_t length = 0;

	for (; length < most && !strchr(SEPARATORS, text[length]); length++)
		if (length && islower((unsigned char)text[length - 1]) &&
		    isupper((unsigned char)text[length]))
			break;
	return length;
}

struct port_words port_words_read(const char *name, size_t length, char *stem)
{
	struct port_words all = { 0 };
	bool follows_cpu = false;

	for (size_t at = 0, size; at < length; at += size ?: 1) {
		const struct port_words *word;

		size = word_length(name + at, length - at);
		if (!size)
			continue;
		word = find_word(name + at, size, follows_cpu);
		follows_cpu = word && (word->builds || isdigit((unsigned char)name[at]));
		if (word) {
			all.builds |= word->builds;
			all.is_switch |= word->is_switch;
			all.is_negative |= word->is_negative;
		}
		if (stem && (!word || word->is_switch || word->is_negative)) {
			stem = mempcpy(stem, name + at, size);
			*stem++ = '_';
		}
	}
	if (stem)
		*stem = '\0';
	if (all.builds & PORT_FOREIGN)
		all.builds = PORT_FOREIGN;
	return all;
}
