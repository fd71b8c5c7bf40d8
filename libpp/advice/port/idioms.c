/* The tables of intrinsics, headers, instructions and equivalents. */
#include "libpp/advice/port/idioms.h"

#include <string.h>

#include "libutil/text.h"

#define WIDE_PREFIX "_mm256"

struct family {
	const char *const *globs;
	unsigned int builds;
};

static const struct family intrinsics[] = {
	{ .globs = TEXT_GLOBS("_mm_*", "_mm256_*", "_mm512_*", "_MM_SET_*", "_MM_TRANSPOSE4_PS",
			      "__builtin_ia32_*", "__rdtsc", "__rdtscp", "_rdtsc", "_rdrand*_step",
			      "__cpuid", "__cpuid_count", "__get_cpuid*", "_xgetbv", "_pdep_u*",
			      "_pext_u*", "_bzhi_u*", "_bextr_u*", "_tzcnt_u*", "_lzcnt_u*",
			      "_mulx_u*", "_addcarry_u*", "_popcnt32", "_popcnt64"),
	  .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("v[a-z]*q_[supf]8", "v[a-z]*q_[supf][136][624]", "v[a-z]*_n_[supf]8",
			      "v[a-z]*_n_[supf][136][624]", "v[a-z]*_lane_[supf]*",
			      "vld[1-4]_[supf][1368]*", "vst[1-4]_[supf][1368]*",
			      "vget_low_[supf]*", "vget_high_[supf]*", "vcombine_[supf]*",
			      "vreinterpret_[supf]*", "vmull_[sup][1368]*", "vmov[ln]_[su][1368]*",
			      "vaddv_[suf][1368]*", "vcnt_[su]8", "svld1*", "svst1*",
			      "svwhilelt_b*", "svptrue_b*", "svcnt[bhwd]", "__crc32[bhwd]",
			      "__crc32c[bhwd]", "__builtin_aarch64_*"),
	  .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("vec_ld", "vec_st", "vec_xl", "vec_xst", "vec_vsx_*", "vec_splats",
			      "vec_splat_[su][0-9]*", "vec_perm", "vec_madd", "vec_msum",
			      "vec_merge[hl]", "vec_mul[eo]", "vec_sld", "vec_sum4s", "vec_packsu",
			      "__builtin_altivec_*", "__builtin_vsx_*", "__builtin_ppc_*",
			      "__builtin_crypto_*", "__ppc_get_timebase"),
	  .builds = PORT_POWER },
	{ 0 },
};

static const struct family types[] = {
	{ .globs = TEXT_GLOBS("__m64", "__m128", "__m128[id]", "__m256", "__m256[id]", "__m512",
			      "__m512[id]"),
	  .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("int[1368]*x[1248]*_t", "uint[1368]*x[1248]*_t",
			      "float[136]*x[1248]*_t", "poly[168]*x[1248]*_t", "svbool_t"),
	  .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("__vector"), .builds = PORT_POWER },
	{ 0 },
};

static const struct family headers[] = {
	{ .globs = TEXT_GLOBS("mmintrin.h", "*mmintrin.h", "x86intrin.h", "cpuid.h"),
	  .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("arm_neon.h", "arm_sve.h", "arm_acle.h"), .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("altivec.h", "sys/platform/ppc.h"), .builds = PORT_POWER },
	{ 0 },
};

static const struct family assembly[] = {
	{ .globs = TEXT_GLOBS(
		  "r[a-d]x", "e[a-d]x", "r[sd]i", "e[sd]i", "r[sb]p", "rip", "xmm[0-9]*",
		  "ymm[0-9]*", "zmm[0-9]*", "mov[lq]", "add[lq]", "sub[lq]", "mul[lq]", "imul*",
		  "div[lq]", "xor[lq]", "rol*", "ror[lq]", "lea", "lea[lq]", "cmov*", "rdtsc",
		  "rdtscp", "cpuid", "xgetbv", "pause", "rep", "lock", "mfence", "lfence", "sfence",
		  "xchg*", "cmpxchg*", "xadd*", "bswap*", "bs[fr]", "bs[fr][lq]", "popcnt",
		  "popcnt[lq]", "crc32[lq]", "prefetch[tnw]*", "int3", "syscall"),
	  .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("ldp", "stp", "ld[1-4]", "st[1-4]", "adrp", "cbz", "cbnz", "csel",
			      "movk", "umulh", "madd", "eor", "subs", "xzr", "wzr", "x30", "mrs",
			      "dmb", "dsb", "isb", "yield", "wfe", "prfm", "ldaxr", "ldxr", "stlxr",
			      "rbit", "rev", "clz", "cntvct_el0", "crc32c[bhwx]", "crc32[hx]"),
	  .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("mflr", "mtlr", "mtctr", "bdnz", "stdu", "lwz", "stw", "mulld",
			      "mulhdu", "rldicl", "rlwinm", "rotldi", "lvx", "stvx", "lxv*",
			      "stxv*", "sync", "lwsync", "isync", "lwarx", "ldarx", "mftb", "mfspr",
			      "dcbt", "cntlz[wd]", "popcnt[wd]"),
	  .builds = PORT_POWER },
	{ 0 },
};

static const struct {
	const char *const *globs;
	unsigned int builds;
} translators[] = {
	{ .globs = TEXT_GLOBS("*sse2neon.h", "*SSE2NEON.h"), .builds = PORT_ARM },
	{ .globs = TEXT_GLOBS("*NEON_2_SSE.h"), .builds = PORT_X86 },
	{ .globs = TEXT_GLOBS("*simde/*"), .builds = PORT_ALL },
};

/* The first row that has a name counts. */
static const struct equivalent {
	const char *x86;
	const char *arm;
	const char *power;
} equivalents[] = {
	{ .x86 = "immintrin.h", .arm = "arm_neon.h", .power = "altivec.h" },
	{ .x86 = "emmintrin.h", .arm = "arm_neon.h", .power = "altivec.h" },
	{ .x86 = "xmmintrin.h", .arm = "arm_neon.h", .power = "altivec.h" },
	{ .x86 = "_mm_loadu_si128", .arm = "vld1q_u8", .power = "vec_xl" },
	{ .x86 = "_mm_load_si128", .arm = "vld1q_u8", .power = "vec_ld" },
	{ .x86 = "_mm_loadu_si256", .arm = "vld1q_u8", .power = "vec_xl" },
	{ .x86 = "_mm_loadu_si128", .arm = "vld1q_u32", .power = "vec_xl" },
	{ .x86 = "_mm_loadu_si128", .arm = "vld1q_s32", .power = "vec_xl" },
	{ .x86 = "_mm_loadu_ps", .arm = "vld1q_f32", .power = "vec_xl" },
	{ .x86 = "_mm_load_ps", .arm = "vld1q_f32", .power = "vec_ld" },
	{ .x86 = "_mm_loadu_pd", .arm = "vld1q_f64", .power = "vec_xl" },
	{ .x86 = "_mm_load_pd", .arm = "vld1q_f64", .power = "vec_xl" },
	{ .x86 = "_mm_storeu_si128", .arm = "vst1q_u8", .power = "vec_xst" },
	{ .x86 = "_mm_store_si128", .arm = "vst1q_u8", .power = "vec_st" },
	{ .x86 = "_mm_storeu_si256", .arm = "vst1q_u8", .power = "vec_xst" },
	{ .x86 = "_mm_storeu_ps", .arm = "vst1q_f32", .power = "vec_xst" },
	{ .x86 = "_mm_store_ps", .arm = "vst1q_f32", .power = "vec_st" },
	{ .x86 = "_mm_storeu_pd", .arm = "vst1q_f64", .power = "vec_xst" },
	{ .x86 = "_mm_set1_epi8", .arm = "vdupq_n_u8", .power = "vec_splats" },
	{ .x86 = "_mm_set1_epi16", .arm = "vdupq_n_s16", .power = "vec_splats" },
	{ .x86 = "_mm_set1_epi32", .arm = "vdupq_n_s32", .power = "vec_splats" },
	{ .x86 = "_mm_set1_ps", .arm = "vdupq_n_f32", .power = "vec_splats" },
	{ .x86 = "_mm_set1_pd", .arm = "vdupq_n_f64", .power = "vec_splats" },
	{ .x86 = "_mm_add_epi8", .arm = "vaddq_u8", .power = "vec_add" },
	{ .x86 = "_mm_add_epi16", .arm = "vaddq_s16", .power = "vec_add" },
	{ .x86 = "_mm_add_epi32", .arm = "vaddq_s32", .power = "vec_add" },
	{ .x86 = "_mm_add_epi32", .arm = "vaddq_u32", .power = "vec_add" },
	{ .x86 = "_mm_add_epi64", .arm = "vaddq_s64", .power = "vec_add" },
	{ .x86 = "_mm_add_ps", .arm = "vaddq_f32", .power = "vec_add" },
	{ .x86 = "_mm_add_pd", .arm = "vaddq_f64", .power = "vec_add" },
	{ .x86 = "_mm_adds_epu8", .arm = "vqaddq_u8", .power = "vec_adds" },
	{ .x86 = "_mm_sub_epi8", .arm = "vsubq_u8", .power = "vec_sub" },
	{ .x86 = "_mm_sub_epi16", .arm = "vsubq_s16", .power = "vec_sub" },
	{ .x86 = "_mm_sub_epi32", .arm = "vsubq_s32", .power = "vec_sub" },
	{ .x86 = "_mm_sub_ps", .arm = "vsubq_f32", .power = "vec_sub" },
	{ .x86 = "_mm_sub_pd", .arm = "vsubq_f64", .power = "vec_sub" },
	{ .x86 = "_mm_mullo_epi16", .arm = "vmulq_s16", .power = "vec_mul" },
	{ .x86 = "_mm_mullo_epi32", .arm = "vmulq_s32", .power = "vec_mul" },
	{ .x86 = "_mm_mul_epu32", .arm = "vmull_u32", .power = "vec_mule" },
	{ .x86 = "_mm_mul_ps", .arm = "vmulq_f32", .power = "vec_mul" },
	{ .x86 = "_mm_mul_pd", .arm = "vmulq_f64", .power = "vec_mul" },
	{ .x86 = "_mm_madd_epi16", .arm = "vmull_s16 with vpaddq_s32", .power = "vec_msum" },
	{ .x86 = "_mm_fmadd_ps", .arm = "vfmaq_f32", .power = "vec_madd" },
	{ .x86 = "_mm_fmadd_pd", .arm = "vfmaq_f64", .power = "vec_madd" },
	{ .x86 = "_mm_div_ps", .arm = "vdivq_f32", .power = "vec_div" },
	{ .x86 = "_mm_div_pd", .arm = "vdivq_f64", .power = "vec_div" },
	{ .x86 = "_mm_sqrt_ps", .arm = "vsqrtq_f32", .power = "vec_sqrt" },
	{ .x86 = "_mm_sqrt_pd", .arm = "vsqrtq_f64", .power = "vec_sqrt" },
	{ .x86 = "_mm_min_ps", .arm = "vminq_f32", .power = "vec_min" },
	{ .x86 = "_mm_max_ps", .arm = "vmaxq_f32", .power = "vec_max" },
	{ .x86 = "_mm_min_epu8", .arm = "vminq_u8", .power = "vec_min" },
	{ .x86 = "_mm_max_epu8", .arm = "vmaxq_u8", .power = "vec_max" },
	{ .x86 = "_mm_avg_epu8", .arm = "vrhaddq_u8", .power = "vec_avg" },
	{ .x86 = "_mm_sad_epu8", .arm = "vabdq_u8 with vpaddlq_u8" },
	{ .x86 = "_mm_and_si128", .arm = "vandq_u8", .power = "vec_and" },
	{ .x86 = "_mm_or_si128", .arm = "vorrq_u8", .power = "vec_or" },
	{ .x86 = "_mm_xor_si128", .arm = "veorq_u8", .power = "vec_xor" },
	{ .x86 = "_mm_xor_si256", .arm = "veorq_u8", .power = "vec_xor" },
	{ .x86 = "_mm_slli_epi32", .arm = "vshlq_n_u32", .power = "vec_sl" },
	{ .x86 = "_mm_srli_epi32", .arm = "vshrq_n_u32", .power = "vec_sr" },
	{ .x86 = "_mm_srli_epi64", .arm = "vshrq_n_u64", .power = "vec_sr" },
	{ .x86 = "_mm_srai_epi16", .arm = "vshrq_n_s16", .power = "vec_sra" },
	{ .x86 = "_mm_srai_epi32", .arm = "vshrq_n_s32", .power = "vec_sra" },
	{ .x86 = "_mm_cmpeq_epi8", .arm = "vceqq_u8", .power = "vec_cmpeq" },
	{ .x86 = "_mm_cmpeq_epi32", .arm = "vceqq_u32", .power = "vec_cmpeq" },
	{ .x86 = "_mm_cmpgt_epi8", .arm = "vcgtq_s8", .power = "vec_cmpgt" },
	{ .x86 = "_mm_movemask_epi8",
	  .arm = "vshrn_n_u16 (4 bits a byte)",
	  .power = "vec_vbpermq" },
	{ .x86 = "_mm_shuffle_epi8", .arm = "vqtbl1q_u8", .power = "vec_perm" },
	{ .x86 = "_mm_unpacklo_epi8", .arm = "vzip1q_u8", .power = "vec_mergeh" },
	{ .x86 = "_mm_unpackhi_epi8", .arm = "vzip2q_u8", .power = "vec_mergel" },
	{ .x86 = "_mm_packus_epi16", .arm = "vqmovun_s16", .power = "vec_packsu" },
	{ .x86 = "_mm_cvtepi32_ps", .arm = "vcvtq_f32_s32", .power = "vec_ctf" },
	{ .x86 = "_mm_clmulepi64_si128", .arm = "vmull_p64", .power = "vec_pmsum_be" },
	{ .x86 = "_mm_aesenc_si128", .arm = "vaeseq_u8 with vaesmcq_u8", .power = "vec_cipher_be" },
	{ .x86 = "_mm_crc32_u8", .arm = "__crc32cb" },
	{ .x86 = "_mm_crc32_u16", .arm = "__crc32ch" },
	{ .x86 = "_mm_crc32_u32", .arm = "__crc32cw" },
	{ .x86 = "_mm_crc32_u64", .arm = "__crc32cd" },
	{ .x86 = "_mm_popcnt_u32", .arm = "__builtin_popcount", .power = "__builtin_popcount" },
	{ .x86 = "_mm_popcnt_u64", .arm = "__builtin_popcountll", .power = "__builtin_popcountll" },
	{ .x86 = "_mm_prefetch", .arm = "__builtin_prefetch", .power = "__builtin_prefetch" },
	{ .x86 = "_mm_pause", .arm = "yield", .power = "or 27,27,27" },
	{ .x86 = "_mm_mfence", .arm = "dmb ish", .power = "sync" },
	{ .x86 = "__rdtsc", .arm = "mrs cntvct_el0", .power = "__builtin_ppc_get_timebase" },
	{ .x86 = "__get_cpuid", .arm = "getauxval(AT_HWCAP)", .power = "getauxval(AT_HWCAP2)" },
	{ .x86 = "__cpuid", .arm = "getauxval(AT_HWCAP)", .power = "getauxval(AT_HWCAP2)" },
	/* Instructions. */
	{ .x86 = "rdtsc", .arm = "mrs cntvct_el0", .power = "mftb" },
	{ .x86 = "rdtscp", .arm = "mrs cntvct_el0", .power = "mftb" },
	{ .x86 = "rdtsc", .arm = "cntvct_el0", .power = "mftb" },
	{ .x86 = "cpuid", .arm = "getauxval(AT_HWCAP)", .power = "getauxval(AT_HWCAP2)" },
	{ .x86 = "pause", .arm = "yield", .power = "or 27,27,27" },
	{ .x86 = "mfence", .arm = "dmb", .power = "sync" },
	{ .x86 = "lock", .arm = "the __atomic builtins", .power = "the __atomic builtins" },
	{ .x86 = "bswap", .arm = "rev", .power = "__builtin_bswap64" },
	{ .x86 = "bswapq", .arm = "rev", .power = "__builtin_bswap64" },
	{ .x86 = "bswapl", .arm = "rev", .power = "__builtin_bswap32" },
	{ .x86 = "bsr", .arm = "clz", .power = "cntlzd" },
	{ .x86 = "bsrq", .arm = "clz", .power = "cntlzd" },
	{ .x86 = "popcnt", .arm = "__builtin_popcountll", .power = "popcntd" },
	{ .x86 = "popcntq", .arm = "__builtin_popcountll", .power = "popcntd" },
	{ .x86 = "mulq", .arm = "umulh", .power = "mulhdu" },
	{ .x86 = "rolq", .arm = "ror", .power = "rotldi" },
	{ .x86 = "crc32q", .arm = "crc32cx" },
	{ .x86 = "crc32l", .arm = "crc32cw" },
	{ .x86 = "prefetcht0", .arm = "prfm", .power = "dcbt" },
};

static unsigned int builds_in(const struct family *family, const char *name)
{
	for (; family->globs; family++)
		if (text_matches(family->globs, name))
			return family->builds;
	return 0;
}

unsigned int port_intrinsic_builds(const char *name)
{
	return builds_in(intrinsics, name);
}

unsigned int port_vector_type_builds(const char *name)
{
	return builds_in(types, name);
}

unsigned int port_header_builds(const char *name)
{
	return builds_in(headers, name);
}

unsigned int port_assembly_builds(const char *word)
{
	return builds_in(assembly, word);
}

unsigned int port_header_translates(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(translators); i++)
		if (text_matches(translators[i].globs, name))
			return translators[i].builds;
	return 0;
}

bool port_intrinsic_is_wide(const char *name)
{
	return text_starts_with(name, WIDE_PREFIX) || text_starts_with(name, "_mm512");
}

static const char *name_on(const struct equivalent *row, const struct port_cpu *cpu)
{
	if (cpu->builds == PORT_X86)
		return row->x86;
	return cpu->builds == PORT_ARM ? row->arm : row->power;
}

const char *port_equivalent(const char *name, const struct port_cpu *target)
{
	char narrow[64];

	if (port_intrinsic_is_wide(name)) {
		snprintf(narrow, sizeof(narrow), "_mm%s", name + strlen(WIDE_PREFIX));
		name = narrow;
	}
	for (size_t row = 0; row < ARRAY_SIZE(equivalents); row++) {
		for (size_t cpu = 0; cpu < PORT_CPUS; cpu++) {
			const char *cell = name_on(&equivalents[row], &port_cpus[cpu]);

			if (&port_cpus[cpu] != target && cell && !strcmp(cell, name))
				return name_on(&equivalents[row], target);
		}
	}
	return NULL;
}
