/* Names in each mode of demangling. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "libsym/demangle.h"
#include "libutil/text.h"

static void assert_demangles(const char *name, enum sym_demangle mode, const char *wanted)
{
	AUTO_FREE char *got = sym_demangle(name, mode);

	assert_string_equal(got, wanted);
}

static void names_of_each_language(void **state)
{
	/* Mangled, normal, smart. */
	static const char *const cases[][3] = {
		{ "main", "main", "main" },
		{ "i", "i", "i" },
		{ "_start", "_start", "_start" },
		{ "_Z", "_Z", "_Z" },
		{ "_Znwm@plt", "operator new(unsigned long)@plt",
		  "operator new(unsigned long)@plt" },
		{ "_Z1fi.cold", "f(int) [clone .cold]", "f(int) [clone .cold]" },
		{ "__heat_MOD_diffuse", "__heat_MOD_diffuse", "heat::diffuse" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write",
		  "core::fmt::write" },
		{ "_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar", "mycrate::foo::bar" },
		{ "_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<int, std::allocator<int> >::clear()",
		  "std::vector<int>::clear()" },
		{ "_Z1fSt3setIiSt7greaterIiESaIiEE",
		  "f(std::set<int, std::greater<int>, std::allocator<int> >)",
		  "f(std::set<int, std::greater<int>>)" },
		{ "_Z1fSt4pairIiSt4lessIiEE", "f(std::pair<int, std::less<int> >)",
		  "f(std::pair<int, std::less<int>>)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_demangles(cases[i][0], SYM_DEMANGLE_NONE, cases[i][0]);
		assert_demangles(cases[i][0], SYM_DEMANGLE_NORMAL, cases[i][1]);
		assert_demangles(cases[i][0], SYM_DEMANGLE_SMART, cases[i][2]);
	}
}

static void rust_names_have_their_letters(void **state)
{
	/* Mangled, and plain. The first five are rustc's own. */
	static const char *const cases[][2] = {
		{ "_ZN1a13gr$uf6$$udf$e17h2fc6c8ed7190e3afE", "a::größe" },
		{ "_RNvCs6xxl1lAjzDf_1au9gre_6ka8i", "a::größe" },
		{ "_ZN1a15_$u8a08$$u7b97$17h1e435e38ceb80b3dE", "a::計算" },
		{ "_RNvCs6xxl1lAjzDf_1au7lzzs90a", "a::計算" },
		{ "_ZN47_$LT$a..$ud6$l$LT$T$GT$$u20$as$u20$a..$uc4$$GT$14_$ue9$$u10400$"
		  "17h41a09d3b417d3e1aE",
		  "<a::Öl<T> as a::Ä>::é𐐀" },
		{ "_ZN1a35_$ue9$$LP$$RF$a$C$$BP$b$RP$$SP$c..d17h0123456789abcdefE",
		  "a::é(&a,*b)@c::d" },
		/* No character, or none that can be shown. */
		{ "_ZN1a8x$ud800$17h0123456789abcdefE", "a::x$ud800$" },
		{ "_ZN1a10x$u110000$17h0123456789abcdefE", "a::x$u110000$" },
		{ "_ZN1a13x$u1000000e9$17h0123456789abcdefE", "a::x$u1000000e9$" },
		{ "_ZN1a12x$u0$y$u85$z17h0123456789abcdefE", "a::x$u0$y$u85$z" },
		{ "_ZN1a8x$u$$ue917h0123456789abcdefE", "a::x$u$$ue9" },
		/* C++ allows the sign in its names. */
		{ "_ZN1a6x$ue9$Ev", "a::x$ue9$()" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_demangles(cases[i][0], SYM_DEMANGLE_NORMAL, cases[i][1]);
		assert_demangles(cases[i][0], SYM_DEMANGLE_SMART, cases[i][1]);
	}
}

static void smart_shortens_nested_containers(void **state)
{
	assert_demangles("_Z1fSt3mapINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESt6vector"
			 "IS6_IiSaIiEESaIS8_EESt4lessIS5_ESaISt4pairIKS5_SA_EEE",
			 SYM_DEMANGLE_SMART,
			 "f(std::map<std::string, std::vector<std::vector<int>>>)");
}

static void long_names_are_demangled(void **state)
{
	char word[3001] = { 0 };
	AUTO_FREE char *name = text_format("_Z3000%sv", (char *)memset(word, 'x', 3000));
	AUTO_FREE char *wanted = text_format("%s()", word);

	assert_demangles(name, SYM_DEMANGLE_NORMAL, wanted);
}

static void names_that_explode_stay_mangled(void **state)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char name[16000] = "_Z1f1AIiiE";

	/* Each parameter is A<T, T>, where T is the one before. */
	for (int i = 0; i < 35; i++)
		sprintf(name + strlen(name), "S_IS%c_S%c_E", digits[i], digits[i]);
	assert_demangles(name, SYM_DEMANGLE_NORMAL, name);
	memset(name + 4, 'P', sizeof(name) - 6);
	name[sizeof(name) - 2] = 'i';
	assert_demangles(name, SYM_DEMANGLE_NORMAL, name);
}

static void modes_are_parsed(void **state)
{
	enum sym_demangle mode;
	struct error err;

	assert_int_equal(sym_demangle_parse("smart", &mode, &err), 0);
	assert_int_equal(mode, SYM_DEMANGLE_SMART);
	assert_int_equal(sym_demangle_parse("clever", &mode, &err), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_of_each_language),
		cmocka_unit_test(rust_names_have_their_letters),
		cmocka_unit_test(smart_shortens_nested_containers),
		cmocka_unit_test(long_names_are_demangled),
		cmocka_unit_test(names_that_explode_stay_mangled),
		cmocka_unit_test(modes_are_parsed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
