/* The scan of sources for a port: what it lists, what it must not, and that any bytes are safe. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "libpp/advice/port/judge.h"
#include "libpp/advice/port/port.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define SSE "x = _mm_add_ps(a, b);\n"
#define NEON "x = vaddq_f32(a, b);\n"
#define PLAIN "x = a + b;\n"
#define IN_FUNCTION(lines) "void f(void) {\n" lines "}\n"
#define IF_ELSE(condition) IN_FUNCTION("#if " condition "\n" SSE "#else\n" PLAIN "#endif\n")
#define SSE_OR(condition) \
	IN_FUNCTION("#if __SSE2__\n" SSE "#elif " condition "\n" PLAIN "#else\n" PLAIN "#endif\n")
#define GENERIC "would take the generic branch"
#define FAILS "would fail to build"

struct example {
	const char *
		text; /* of a.c. After each form feed come a file's name, a line end and its text */
	const char *found; /* each finding's rule without "port-", and its line */
	const char *says; /* words in the first one; may be NULL */
	const char *target; /* arm64 if NULL */
};

static void write_files(const char *folder, const char *text)
{
	AUTO_FREE char *copy = must(text_format("a.c\n%s", text));
	char *rest = copy;
	struct error err;

	while (rest) {
		char *contents = strsep(&rest, "\f");
		AUTO_FREE char *path = must(text_format("%s/%s", folder, strsep(&contents, "\n")));
		AUTO_CLOSE int fd = file_create(path, O_TRUNC, 0600, &err);

		assert_true(fd >= 0);
		assert_int_equal(file_write_all(fd, contents, strlen(contents)), 0);
	}
}

static void remove_folder(const char *folder)
{
	struct error err;

	assert_int_equal(file_remove_tree(AT_FDCWD, folder, &err), 0);
}

static void check(const struct example *example)
{
	char folder[] = "/tmp/port_test.XXXXXX", found[256] = "";
	const struct pp_source_options sources = { .search_dirs = (char *[]){ folder, NULL } };
	struct pp_advice advice;
	struct pp_port *port;
	struct error err;

	assert_non_null(mkdtemp(folder));
	write_files(folder, example->text);
	assert_int_equal(pp_port_create(&port, example->target ?: "arm64", &sources, &err), 0);
	remove_folder(folder);
	advice = pp_port_advise(port, NULL, (struct pp_advice_options){ 0 });
	vec_for_each(finding, &advice.findings)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%s%s:%u",
			 *found ? " " : "", finding->rule->name + strlen("port-"),
			 finding->line.line);
	if (strcmp(found, example->found))
		fail_msg("found '%s', not '%s', in:\n%s", found, example->found, example->text);
	vec_for_each(finding, &advice.findings)
		if (finding == advice.findings.items && example->says &&
		    !strstr(finding->evidence, example->says) &&
		    !strstr(finding->remedy, example->says))
			fail_msg("no '%s' in: %s %s", example->says, finding->evidence,
				 finding->remedy);
	pp_advice_free(&advice);
	pp_port_free(port);
}

static void check_all(const struct example *examples, size_t count)
{
#ifndef __x86_64__
	print_message("without a profile a port is from this machine, and these are from x86-64\n");
	skip();
#endif
	for (size_t i = 0; i < count; i++)
		check(&examples[i]);
}

static void only_code_counts(void **state)
{
	static const struct example examples[] = {
		{ .text = IN_FUNCTION(SSE), "intrinsics:2", "vaddq_f32 for _mm_add_ps" },
		{ .text = IN_FUNCTION("// " SSE "/* \n" SSE "#ifdef __SSE2__ */\n"), "" },
		{ .text = IN_FUNCTION("// a \\\n" SSE), "" },
		{ .text = IN_FUNCTION("puts(\"\\\" _mm_add_ps(a, b) long double\");\n"), "" },
		{ .text = IN_FUNCTION("puts(\"/*\"); c = '\"';\n" SSE), "intrinsics:3" },
		{ .text = IN_FUNCTION("s = R\"x(\n)\" " SSE "#if 0\n)x\";\n" SSE), "intrinsics:6" },
		{ .text = IN_FUNCTION("n = 1'000; " SSE), "intrinsics:2" },
		{ .text = IN_FUNCTION("x = \\\n_mm_ad\\\nd_ps(a, b);\n"), "intrinsics:3" },
		{ .text = IN_FUNCTION("#if 0\nit's " SSE "#endif\n"), "" },
		{ .text = IN_FUNCTION("x = s._mm_add_ps(a) + my_mm_add_ps(b);\n"), "" },
		{ .text = "\xef\xbb\xbf#if \\\r\n__SSE2__\r\nint f() {\r\n}\r\n#endif",
		  "conditional:1" },
		{ .text = "\rvoid f() {\r// a\r" SSE "}", "intrinsics:4" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void conditions_are_worked_out(void **state)
{
	static const struct example examples[] = {
		{ .text = IF_ELSE("defined(__SSE2__)"), "conditional:2", GENERIC },
		{ .text = IF_ELSE("defined _M_X64 || __AVX2__"), "conditional:2", GENERIC },
		{ .text = IF_ELSE("!(!defined(__x86_64__) || defined(NO_SIMD))"), "conditional:2" },
		{ .text = IF_ELSE("__SSE2__ && HAVE_SIMD"), "conditional:2", GENERIC },
		{ .text = IF_ELSE("__SSE2__ || FORCE_SIMD"), "conditional:2" },
		{ .text = IF_ELSE("HAVE_SSE2"), "conditional:2" },
		{ .text = IF_ELSE("__has_include(<emmintrin.h>)"), "conditional:2" },
		{ .text = IF_ELSE("(__SSE2__ ? 2 * 8 : 1) >= 1 << 4"), "conditional:2" },
		{ .text = IF_ELSE("defined(_MSC_VER) && defined(_M_X64)"), "" },
		{ .text = IF_ELSE("defined(__i386__)"), "" },
		{ .text = IN_FUNCTION("#ifndef HAVE_SSE2\n" PLAIN "#else\n" SSE "#endif\n"),
		  "conditional:4",
		  GENERIC },
		{ .text = IN_FUNCTION("#if !OLD\n" PLAIN "#elif __SSE2__\n" SSE "#endif\n"), "" },
		{ .text = IN_FUNCTION("#if __GNUC_PREREQ(3, 4)\n" PLAIN "#elif __SSE2__\n" SSE
				      "#endif\n"),
		  "" },
		{ .text = IF_ELSE("FAST"), "intrinsics:3", "does not test the architecture" },
		{ .text = IF_ELSE("__GNUC__"), "intrinsics:3", FAILS },
		{ .text = IF_ELSE("__SSE2__ || __aarch64__"), "intrinsics:3", FAILS },
		{ .text = IN_FUNCTION("#ifndef __SSE2__\n" PLAIN "#else\n" SSE "#endif\n"),
		  "conditional:4",
		  "The #else of `#ifndef __SSE2__`" },
		{ .text = IN_FUNCTION("#if __AVX2__\n" SSE "#elif __SSE2__\n" SSE "#endif\n"),
		  "conditional:2",
		  "would skip it" },
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#else\n#error no\n#endif\n"),
		  "conditional:2",
		  FAILS },
		{ .text = "#ifndef __x86_64__\n#error only x86\n#endif\n", "conditional:1", FAILS },
		{ .text = "#if __SSE2__\nint g() { }\n#endif\n" IN_FUNCTION("g();\n"),
		  "conditional:1",
		  "still calls g()" },
		{ .text = "#if __SSE2__\n#include <emmintrin.h>\n#define NAME \"sse\"\n#endif\n",
		  "" },
		{ .text = "#if __SSE2__\nint g() { }\nint h() { }\n#endif\n" IN_FUNCTION("g();\n"),
		  "conditional:1",
		  "still calls g()" },
		{ .text = "#if __SSE2__\n#define REST() _mm_pause()\n#endif\n" IN_FUNCTION(
			  "REST();"),
		  "conditional:1",
		  "still calls REST()" },
		{ .text = "#include <emmintrin.h>\n", "intrinsics:1", FAILS },
		{ .text = "#if __SSE2__\nint f() {\n#else\nint f(int a) {\n#endif\n}\nint g() {" SSE
			  "}",
		  "intrinsics:7 conditional:1",
		  "g() uses" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void arithmetic_is_the_preprocessors(void **state)
{
	static const char *const truths[] = {
		"7 / -2 == -3",
		"7 % -2 == 1",
		"-8 >> 1 == -4",
		"-8 >> 1u < 0",
		"-8u >> 62 == 3",
		"0xffffffffffffffff > 0xffffffff",
		"18446744073709551615UL / 2 == 0x7fffffffffffffff",
		"-1 > 0u",
		"(1 ? -1 : 0u) > 0",
		"(0u < 1) - 2 < 0",
		"!0u - 2 < 0",
		"MOST >= 1",
		"(-0x7fffffffffffffff - 1) % -1 == 0",
	};

	for (size_t i = 0; i < ARRAY_SIZE(truths); i++) {
		AUTO_FREE char *text =
			must(text_format("#define MOST (~0UL)\n" IF_ELSE("%s"), truths[i]));

		check_all(&(struct example){ .text = text, .found = "intrinsics:4" }, 1);
	}
}

#define VECTOR_HEADER                                                                     \
	"\fv.h\n#ifndef V_H\n#define V_H\n#define V_A 1\n#define V_B 2\n#ifndef VECTOR\n" \
	"#if __SSE2__\n#define VECTOR V_A\n#elif __ARM_NEON\n#define VECTOR V_B\n"        \
	"#else\n#define VECTOR 0\n#endif\n#endif\n#endif\n"
#define VECTOR_USER                                                                              \
	"#include \"v.h\"\n" IN_FUNCTION("#if VECTOR == V_A\n" SSE "#elif VECTOR == V_B\n" PLAIN \
					 "#else\n" PLAIN "#endif\n") VECTOR_HEADER

static void a_projects_macros_are_followed(void **state)
{
	static const struct example examples[] = {
		{ .text = VECTOR_USER, "" },
		{ .text = VECTOR_USER, "conditional:3", GENERIC, "ppc64le" },
		{ .text = "#if __SSE2__\n#define W 1\n#endif\n#ifndef W\n#define W 0\n#endif\n" IF_ELSE(
			  "W"),
		  "conditional:8",
		  GENERIC },
		{ .text = "#ifndef NEON_LEVEL\n#if __ARM_NEON\n#define NEON_LEVEL 2\n#endif\n#endif\n"
			  "#if NEON_LEVEL > 0 || __SSE2__\n#define FAST\n#endif\n#ifdef FAST\n" IN_FUNCTION(
				  PLAIN) "#endif\n",
		  "" },
		{ .text = "#if __SSE2__ && ODD_SYSTEM\n#define ODD\n#endif\n#ifdef ODD\n" IN_FUNCTION(
			  PLAIN) "#endif\n",
		  "" },
		{ .text = "#if __SSE2__ && HAVE_SIMD\n#define FAST 1\n#endif\n" IF_ELSE("FAST"),
		  "conditional:5" },
		{ .text = "#ifdef FAST\n#include \"b.h\"\n#endif\n\fb.h\n" IN_FUNCTION(SSE),
		  "intrinsics:2",
		  "`#ifdef FAST` guards it" },
		{ .text = "#define DO_NEON 0\n" IF_ELSE("__SSE2__ || DO_NEON"), "" },
		{ .text = "#ifdef __i386__\n#include \"b.h\"\n#endif\n\fb.h\n" IN_FUNCTION(SSE),
		  "" },
		{ .text = "#define HAVE_SSE2 1\n" IF_ELSE("HAVE_SSE2"), "conditional:3", GENERIC },
		{ .text = "#define HAVE_NEON 0\n" IN_FUNCTION("#if __SSE2__\n" SSE
							      "#elif HAVE_NEON\n" NEON "#endif\n"),
		  "" },
		{ .text = "#define ADD(a, b) \\\n_mm_add_ps(a, b)\n", "intrinsics:2" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void the_targets_own_code_is_seen(void **state)
{
	static const struct example examples[] = {
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#elif __ARM_NEON\n" NEON "#endif\n"),
		  "" },
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#elif __ARM_NEON\n" NEON "#endif\n"),
		  "conditional:2",
		  "vec_add for _mm_add_ps",
		  "ppc64le" },
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#elif __VSX__\n" PLAIN "#endif\n"),
		  "",
		  NULL,
		  "ppc64le" },
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#else\n#if __aarch64__\n" NEON
				      "#endif\n#endif\n"),
		  "" },
		{ .text = IN_FUNCTION("#if __SSE2__\n" SSE "#endif\n#if __ARM_NEON\n" NEON
				      "#endif\n"),
		  "" },
		{ .text = "int g() {\n#if __ARM_NEON\n" NEON "#endif\n}\n" IF_ELSE("__SSE2__"),
		  "conditional:7" },
		{ .text = IF_ELSE("__SSE2__"), "", NULL, "x86_64" },
		{ .text = SSE_OR("__ARM_NEON__ || __arm64__"), "conditional:2", GENERIC },
		{ .text = SSE_OR("__ppc64__"), "conditional:2", GENERIC, "ppc64le" },
		{ .text = "#if __ARM_NEON\n#define __ARM_NEON__\n#endif\n" SSE_OR(
			  "defined __ARM_NEON__"),
		  "" },
		{ .text = "\frobot_arm.c\n" IF_ELSE("__SSE2__"), "conditional:2" },
		{ .text = IN_FUNCTION(NEON), "intrinsics:2", "_mm_add_ps for vaddq_f32", "x86_64" },
		{ .text = "#if __aarch64__\n#include \"sse2neon.h\"\n#endif\n" IN_FUNCTION(SSE),
		  "" },
		{ .text = "#if __aarch64__\n#include \"sse2neon.h\"\n#endif\n" IN_FUNCTION(SSE),
		  "intrinsics:5",
		  NULL,
		  "ppc64le" },
		{ .text = "#include \"sse2neon.h\"\n" IN_FUNCTION(SSE "asm(\"rdtsc\");\n"),
		  "inline-asm:4" },
		{ .text = "#include \"h.h\"\n#undef FAST\n#define FAST 0\n\fb.c\n#include \"h.h\"\n" IF_ELSE(
			  "FAST") "\fh.h\n#if __x86_64__\n#define FAST 1\n#else\n#define FAST 0\n#endif\n",
		  "conditional:3" },
		{ .text = "\fb_sse2.c\n" IN_FUNCTION(SSE) "int g() {" SSE "}",
		  "intrinsics:2",
		  "no twin" },
		{ .text = "\fb_sse2.c\n" IN_FUNCTION(SSE) "\fb_neon.c\n" IN_FUNCTION(NEON), "" },
		{ .text = "\fx86_64/b-avx2.asm\nb: mov rax, 1\n\farm/b-neon.c\n", "" },
		{ .text = "\fx86_64/b-avx2.asm\nb: mov rax, 1\n\farm/d-neon.c\n", "assembly:1" },
		{ .text = "#if __SSE2__\n#include \"b.h\"\n#elif __ARM_NEON\n#include \"d.h\"\n#endif\n"
			  "\fb.h\n" IN_FUNCTION(SSE) "\fd.h\n" IN_FUNCTION(NEON),
		  "" },
		{ .text = "#if __SSE2__\n#include \"b.h\"\n#endif\n\fb.h\n" IN_FUNCTION(SSE),
		  "conditional:1",
		  "_mm_add_ps" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void assembly_is_found(void **state)
{
	static const struct example examples[] = {
		{ .text = IN_FUNCTION("asm volatile(\"rdtsc\" : \"=a\"(n));\n"),
		  "inline-asm:2",
		  "cntvct_el0 for rdtsc" },
		{ .text = IN_FUNCTION("__asm__(\"frob %0\");\n"), "inline-asm:2", "Unless arm64" },
		{ .text = IN_FUNCTION(
			  "asm(\"\" ::: \"memory\"); asm(\"nop\"); asm(\"# pause\");\n"),
		  "" },
		{ .text = IN_FUNCTION("asm(\"dmb ish\");\n"), "" },
		{ .text = IN_FUNCTION("asm(\"1: shrl $1,(%0); jnz 1b\");\n"), "inline-asm:2" },
		{ .text = IN_FUNCTION("asm(\"# order; all\\n mfence\");\n"), "inline-asm:2" },
		{ .text = IN_FUNCTION("asm(\".p2align 4\\n\\tshrq $1,(%0)\");\n"), "inline-asm:2" },
		{ .text = IN_FUNCTION("asm(\"again%=: nop; .align 4\\n# pause; more\");\n"), "" },
		{ .text = "int g(void) __asm__(\"h\");\nasm(\".symver a,b@V\");\n", "" },
		{ .text = "\fb.S\n# it's\n.text\nb:\n\tmovq %rdi, %rax\n", "assembly:4", FAILS },
		{ .text = "\fb_x86.S\nb: pushl %ebx\n", "" },
		{ .text = "\fb.S\n#ifdef __x86_64__\nb: movq %rdi, %rax\n#endif\n",
		  "assembly:2",
		  "leaves it out" },
		{ .text = "\fb.S\n#ifdef __x86_64__\nb: movq %rdi, %rax\n#elif __aarch64__\nb: ret\n#endif\n",
		  "" },
		{ .text = "\fb.S\nb: stp x29, x30, [sp] // rax\n\fd.S\n.incbin \"rax\"\n", "" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void plain_chars_are_told_from_others(void **state)
{
	static const struct example examples[] = {
		{ .text = IN_FUNCTION("char c;\nif (c < 0) g();\n"), "char:3" },
		{ .text = IN_FUNCTION("char c;\nif (c < 0) g();\n"), "", NULL, "x86_64" },
		{ .text = IN_FUNCTION("char b, c;\nwhile ((c = getchar()) != EOF) g();\n"),
		  "char:3" },
		{ .text = "int f(const char *s) {\nif (s[1] == -1) g();\nreturn *s++ >= 0; }",
		  "char:2 char:3" },
		{ .text = IN_FUNCTION("char c;\nx = -1 == c;\nx = (char)n < 0;\n"),
		  "char:3 char:4" },
		{ .text = "struct s { char d; };\n" IN_FUNCTION("return p->d < 0;\n"), "char:3" },
		{ .text = "struct s { char d; }; struct t { int d; };" IN_FUNCTION(
			  "return p->d < 0;"),
		  "" },
		{ .text = IN_FUNCTION("signed char c; unsigned char d; x = c < 0 || d == -1;"),
		  "" },
		{ .text = IN_FUNCTION("char c; x = (signed char)c < 0 || c - 1 < 0 || n + c < 0;"),
		  "" },
		{ .text = IN_FUNCTION("char c, *p; x = c > 0 || c == 0 || p == -1 || c < 0 + n;"),
		  "" },
		{ .text = IN_FUNCTION("char c; x = c < 0 || c > 127;"), "" },
		{ .text = IN_FUNCTION("char c; x = 0 <= c && c < 128;"), .found = "" },
		{ .text = IN_FUNCTION("char c; x = 0 > c || c >= 128;"), .found = "" },
		{ .text = IN_FUNCTION("char c; x = 0 <= c && c < 200;"), .found = "char:2" },
		{ .text = IN_FUNCTION("char c; x = c >= 0 && c <= 128;"), .found = "char:2" },
		{ .text = IN_FUNCTION("char *s; x = s[0] < 0 || s[1] > 127;"), .found = "char:2" },
		{ .text = IN_FUNCTION("char c; { int n, c; x = c < 0; }\nx = c < 0;"), "char:3" },
		{ .text = "int g(char c); int h(char c) { }\n" IN_FUNCTION("x = c < 0;"), "" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static void sizes_and_long_double_are_found(void **state)
{
	static const struct example examples[] = {
		{ .text = IN_FUNCTION("long double a;\nlong double b;\n"),
		  "long-double:2",
		  "software" },
		{ .text = "#if __x86_64__\ntypedef long double real;\n#endif\n", "" },
		{ .text = "#define PAGE_SIZE (4 * 1024)\n#define PAGE_SHIFT 12\n",
		  "page-size:1 page-size:2",
		  "4096 bytes" },
		{ .text = "#define PAGE_SIZE 4096\n", "", NULL, "x86_64" },
		{ .text = "const int PAGE_SIZE = 4'096;\n", "page-size:1" },
		{ .text = "const size_t kPageSize = 0x1000;\n", "page-size:1" },
		{ .text = "#define BTREE_PAGE_SIZE 4096\n#define BUFFER 4096\nint page_size = 20;\n",
		  "" },
		{ .text = "#define ARENA_PAGE_SIZE 4096\n" IN_FUNCTION("mmap(0);"), "page-size:1" },
		{ .text = IN_FUNCTION("page_size = 4096; page_size = sysconf(_SC_PAGESIZE);"), "" },
		{ .text = IN_FUNCTION("mprotect((void *)(a & ~4095UL), n, 0);"), "page-size:2" },
		{ .text = "#define CACHE_LINE_SIZE 64\n", "cache-line:1", "128 bytes", "ppc64le" },
		{ .text = "#define CACHE_LINE_SIZE 128\n", "" },
		{ .text = "struct alignas(64) counter { long n; };\n", "cache-line:1" },
		{ .text = "alignas(64) float table[16];\n", "" },
		{ .text = "#if __powerpc64__\n#define CACHELINE 128\n#else\n#define CACHELINE 64\n#endif\n",
		  "",
		  NULL,
		  "ppc64le" },
	};

	check_all(examples, ARRAY_SIZE(examples));
}

static unsigned int number_in(const char *variable, unsigned int otherwise)
{
	const char *text = getenv(variable);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

static void write_noise(FILE *out, unsigned int *seed)
{
	static const char pieces[] =
		"\n#if ~\n#ifdef ~\n#ifndef ~\n#elif ~\n#else\n~\n#endif\n~\n#define ~\n#undef ~"
		"\n#if __SSE2__\n~\n#if __ARM_NEON\n~\n#error\n~\n#include \"b.h\"\n~\n#include ~"
		"\n#include \"a.c\"\n~__SSE2__~__VSX__~defined~ A ~ f ~ f_neon ~ c ~(~)~{~}~[~]~;~,~"
		"int f() {~char c;~char ~*~->~=~<~ < 0~-1~EOF~!~&&~||~?~:~/~%~<<~0~64~4096~\n~\r~"
		"\\\n~\\~\"\"~'~/**/~//~R\"(~)\"~for~return ~_mm_add_ps(~vaddq_f32(~__m128 ~asm(~"
		"\"rdtsc\"~ rax ~long double~PAGE_SIZE ~alignas~mprotect~operator~\xff";

	for (int count = rand_r(seed) % 300; count; count--) {
		const char *piece = pieces + rand_r(seed) % (sizeof(pieces) - 1);

		while (piece > pieces && piece[-1] != '~')
			piece--;
		fwrite(piece, 1, strcspn(piece, "~"), out);
	}
}

/* Returns how many sites there were. */
static size_t judge_noise(char *folder, const struct port_cpu *to, bool is_before)
{
	struct pp_notes notes = { 0 };
	struct port_tree tree = { .notes = &notes };
	struct port_judge judge = { .tree = &tree, .from = PORT_NAMED & ~to->builds, .to = to };
	port_verdict_fn *verdict = is_before ? port_verdict_before : port_verdict_after;
	struct error err;
	size_t count;

	assert_int_equal(port_tree_search(&tree, (char *[]){ folder, NULL }, &err), 0);
	(is_before ? port_judge_before : port_judge_after)(&judge);
	vec_for_each(file, &tree.files)
		for (uint32_t line = 0; line < 200; line++)
			verdict(&judge, (struct port_place){ .file = *file, .line = line }, true);
	vec_for_each(site, &judge.sites) {
		assert_true((*site)->place.line > 0);
		assert_true(text_ends_with(port_site_evidence(&judge, *site), "."));
		assert_true(text_ends_with(port_site_remedy(&judge, *site), "."));
	}
	count = judge.sites.count;
	vec_free(&judge.sites);
	port_tree_free(&tree);
	pp_notes_free(&notes);
	return count;
}

static void noise_does_no_harm(void **state)
{
	static const char *const names[] = { "a.c", "b.h", "a_neon.c", "d.S", "e.asm" };
	unsigned int seed = number_in("FUZZ_SEED", 1);
	char folder[] = "/tmp/port_test.XXXXXX";
	size_t sites = 0;

	assert_non_null(mkdtemp(folder));
	for (unsigned int round = 0; round < 20 * number_in("FUZZ_ROUNDS", 10); round++) {
		for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
			AUTO_FREE char *path = must(text_format("%s/%s", folder, names[i]));
			AUTO_FCLOSE FILE *out = must(fopen(path, "we"));

			write_noise(out, &seed);
		}
		sites += judge_noise(folder, &port_cpus[round % PORT_CPUS], true);
		sites += judge_noise(folder, &port_cpus[round % PORT_CPUS], false);
	}
	remove_folder(folder);
	assert_true(sites > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_code_counts),
		cmocka_unit_test(conditions_are_worked_out),
		cmocka_unit_test(arithmetic_is_the_preprocessors),
		cmocka_unit_test(a_projects_macros_are_followed),
		cmocka_unit_test(the_targets_own_code_is_seen),
		cmocka_unit_test(assembly_is_found),
		cmocka_unit_test(plain_chars_are_told_from_others),
		cmocka_unit_test(sizes_and_long_double_are_found),
		cmocka_unit_test(noise_does_no_harm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
