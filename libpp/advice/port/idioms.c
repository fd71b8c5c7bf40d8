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

static const char *const *const translators =
	TEXT_GLOBS("*sse2neon.h", "*SSE2NEON.h", "*simde/*", "*NEON_2_SSE.h");

/* A column for each of port_cpus[]. The first row that has a name counts. */
static const char *const equivalents[][PORT_CPUS] = {
	{ "immintrin.h", "arm_neon.h", "altivec.h" },
	{ "emmintrin.h", "arm_neon.h", "altivec.h" },
	{ "xmmintrin.h", "arm_neon.h", "altivec.h" },
	{ "_mm_loadu_si128", "vld1q_u8", "vec_xl" },
	{ "_mm_load_si128", "vld1q_u8", "vec_ld" },
	{ "_mm_loadu_si256", "vld1q_u8", "vec_xl" },
	{ "_mm_loadu_si128", "vld1q_u32", "vec_xl" },
	{ "_mm_loadu_si128", "vld1q_s32", "vec_xl" },
	{ "_mm_loadu_ps", "vld1q_f32", "vec_xl" },
	{ "_mm_load_ps", "vld1q_f32", "vec_ld" },
	{ "_mm_loadu_pd", "vld1q_f64", "vec_xl" },
	{ "_mm_load_pd", "vld1q_f64", "vec_xl" },
	{ "_mm_storeu_si128", "vst1q_u8", "vec_xst" },
	{ "_mm_store_si128", "vst1q_u8", "vec_st" },
	{ "_mm_storeu_si256", "vst1q_u8", "vec_xst" },
	{ "_mm_storeu_ps", "vst1q_f32", "vec_xst" },
	{ "_mm_store_ps", "vst1q_f32", "vec_st" },
	{ "_mm_storeu_pd", "vst1q_f64", "vec_xst" },
	{ "_mm_set1_epi8", "vdupq_n_u8", "vec_splats" },
	{ "_mm_set1_epi16", "vdupq_n_s16", "vec_splats" },
	{ "_mm_set1_epi32", "vdupq_n_s32", "vec_splats" },
	{ "_mm_set1_ps", "vdupq_n_f32", "vec_splats" },
	{ "_mm_set1_pd", "vdupq_n_f64", "vec_splats" },
	{ "_mm_add_epi8", "vaddq_u8", "vec_add" },
	{ "_mm_add_epi16", "vaddq_s16", "vec_add" },
	{ "_mm_add_epi32", "vaddq_s32", "vec_add" },
	{ "_mm_add_epi32", "vaddq_u32", "vec_add" },
	{ "_mm_add_epi64", "vaddq_s64", "vec_add" },
	{ "_mm_add_ps", "vaddq_f32", "vec_add" },
	{ "_mm_add_pd", "vaddq_f64", "vec_add" },
	{ "_mm_adds_epu8", "vqaddq_u8", "vec_adds" },
	{ "_mm_sub_epi8", "vsubq_u8", "vec_sub" },
	{ "_mm_sub_epi16", "vsubq_s16", "vec_sub" },
	{ "_mm_sub_epi32", "vsubq_s32", "vec_sub" },
	{ "_mm_sub_ps", "vsubq_f32", "vec_sub" },
	{ "_mm_sub_pd", "vsubq_f64", "vec_sub" },
	{ "_mm_mullo_epi16", "vmulq_s16", "vec_mul" },
	{ "_mm_mullo_epi32", "vmulq_s32", "vec_mul" },
	{ "_mm_mul_epu32", "vmull_u32", "vec_mule" },
	{ "_mm_mul_ps", "vmulq_f32", "vec_mul" },
	{ "_mm_mul_pd", "vmulq_f64", "vec_mul" },
	{ "_mm_madd_epi16", "vmull_s16 with vpaddq_s32", "vec_msum" },
	{ "_mm_fmadd_ps", "vfmaq_f32", "vec_madd" },
	{ "_mm_fmadd_pd", "vfmaq_f64", "vec_madd" },
	{ "_mm_div_ps", "vdivq_f32", "vec_div" },
	{ "_mm_div_pd", "vdivq_f64", "vec_div" },
	{ "_mm_sqrt_ps", "vsqrtq_f32", "vec_sqrt" },
	{ "_mm_sqrt_pd", "vsqrtq_f64", "vec_sqrt" },
	{ "_mm_min_ps", "vminq_f32", "vec_min" },
	{ "_mm_max_ps", "vmaxq_f32", "vec_max" },
	{ "_mm_min_epu8", "vminq_u8", "vec_min" },
	{ "_mm_max_epu8", "vmaxq_u8", "vec_max" },
	{ "_mm_avg_epu8", "vrhaddq_u8", "vec_avg" },
	{ "_mm_sad_epu8", "vabdq_u8 with vpaddlq_u8", NULL },
	{ "_mm_and_si128", "vandq_u8", "vec_and" },
	{ "_mm_or_si128", "vorrq_u8", "vec_or" },
	{ "_mm_xor_si128", "veorq_u8", "vec_xor" },
	{ "_mm_xor_si256", "veorq_u8", "vec_xor" },
	{ "_mm_slli_epi32", "vshlq_n_u32", "vec_sl" },
	{ "_mm_srli_epi32", "vshrq_n_u32", "vec_sr" },
	{ "_mm_srli_epi64", "vshrq_n_u64", "vec_sr" },
	{ "_mm_srai_epi16", "vshrq_n_s16", "vec_sra" },
	{ "_mm_srai_epi32", "vshrq_n_s32", "vec_sra" },
	{ "_mm_cmpeq_epi8", "vceqq_u8", "vec_cmpeq" },
	{ "_mm_cmpeq_epi32", "vceqq_u32", "vec_cmpeq" },
	{ "_mm_cmpgt_epi8", "vcgtq_s8", "vec_cmpgt" },
	{ "_mm_movemask_epi8", "vshrn_n_u16 (4 bits a byte)", "vec_vbpermq" },
	{ "_mm_shuffle_epi8", "vqtbl1q_u8", "vec_perm" },
	{ "_mm_unpacklo_epi8", "vzip1q_u8", "vec_mergeh" },
	{ "_mm_unpackhi_epi8", "vzip2q_u8", "vec_mergel" },
	{ "_mm_packus_epi16", "vqmovun_s16", "vec_packsu" },
	{ "_mm_cvtepi32_ps", "vcvtq_f32_s32", "vec_ctf" },
	{ "_mm_clmulepi64_si128", "vmull_p64", "vec_pmsum_be" },
	{ "_mm_aesenc_si128", "vaeseq_u8 with vaesmcq_u8", "vec_cipher_be" },
	{ "_mm_crc32_u8", "__crc32cb", NULL },
	{ "_mm_crc32_u16", "__crc32ch", NULL },
	{ "_mm_crc32_u32", "__crc32cw", NULL },
	{ "_mm_crc32_u64", "__crc32cd", NULL },
	{ "_mm_popcnt_u32", "__builtin_popcount", "__builtin_popcount" },
	{ "_mm_popcnt_u64", "__builtin_popcountll", "__builtin_popcountll" },
	{ "_mm_prefetch", "__builtin_prefetch", "__builtin_prefetch" },
	{ "_mm_pause", "yield", "or 27,27,27" },
	{ "_mm_mfence", "dmb ish", "sync" },
	{ "__rdtsc", "mrs cntvct_el0", "__builtin_ppc_get_timebase" },
	{ "__get_cpuid", "getauxval(AT_HWCAP)", "getauxval(AT_HWCAP2)" },
	{ "__cpuid", "getauxval(AT_HWCAP)", "getauxval(AT_HWCAP2)" },
	/* Instructions. */
	{ "rdtsc", "mrs cntvct_el0", "mftb" },
	{ "rdtscp", "mrs cntvct_el0", "mftb" },
	{ "rdtsc", "cntvct_el0", "mftb" },
	{ "cpuid", "getauxval(AT_HWCAP)", "getauxval(AT_HWCAP2)" },
	{ "pause", "yield", "or 27,27,27" },
	{ "mfence", "dmb", "sync" },
	{ "lock", "the __atomic builtins", "the __atomic builtins" },
	{ "bswap", "rev", "__builtin_bswap64" },
	{ "bswapq", "rev", "__builtin_bswap64" },
	{ "bswapl", "rev", "__builtin_bswap32" },
	{ "bsr", "clz", "cntlzd" },
	{ "bsrq", "clz", "cntlzd" },
	{ "popcnt", "__builtin_popcountll", "popcntd" },
	{ "popcntq", "__builtin_popcountll", "popcntd" },
	{ "mulq", "umulh", "mulhdu" },
	{ "rolq", "ror", "rotldi" },
	{ "crc32q", "crc32cx", NULL },
	{ "crc32l", "crc32cw", NULL },
	{ "prefetcht0", "prfm", "dcbt" },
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

bool port_header_translates(const char *name)
{
	return text_matches(translators, name);
}

bool port_intrinsic_is_wide(const char *name)
{
	return text_starts_with(name, WIDE_PREFIX) || text_starts_with(name, "_mm512");
}

const char *port_equivalent(const char *name, const struct port_cpu *target)
{
	size_t wanted = target - port_cpus;
	char narrow[64];

	if (port_intrinsic_is_wide(name)) {
		snprintf(narrow, sizeof(narrow), "_mm%s", name + strlen(WIDE_PREFIX));
		name = narrow;
	}
	for (size_t row = 0; row < ARRAY_SIZE(equivalents); row++) {
		for (size_t cpu = 0; cpu < PORT_CPUS; cpu++) {
			const char *cell = equivalents[row][cpu];

			if (cpu != wanted && cell && !strcmp(cell, name))
				return equivalents[row][wanted];
		}
	}
	return NULL;
}
