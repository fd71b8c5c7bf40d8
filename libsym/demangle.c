/* Symbol names as their programmers wrote them. */
#include "libsym/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "libsym/rust.h"
#include "libutil/text.h"
#include "libutil/vec.h"

/* libiberty refuses C++ names over 1,024 bytes, to protect its stack; templates pass that easily.
 * Ours is a limit that 8 MB of stack can bear.
 */
#define MAX_MANGLED 16384
/* A short name can expand exponentially. */
#define MAX_DEMANGLED (256 << 10)

struct output {
	VEC(char) text;
	jmp_buf give_up;
};

int sym_demangle_parse(const char *word, enum sym_demangle *mode, struct error *err)
{
	static const char *const words[] = {
		[SYM_DEMANGLE_NONE] = "none",
		[SYM_DEMANGLE_NORMAL] = "normal",
		[SYM_DEMANGLE_SMART] = "smart",
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcmp(word, words[i])) {
			*mode = i;
			return 0;
		}
	}
	error_format(err, 0, "unknown way to demangle '%s'", word);
	error_remedy(err, "Use none, normal or smart.");
	return -EINVAL;
}

static void append(const char *piece, size_t size, void *ctx)
{
	struct output *out = ctx;

	if (out->text.count + size > MAX_DEMANGLED ||
	    vec_reserve(&out->text, out->text.count + size + 1))
		longjmp(out->give_up, 1);
	memcpy(out->text.items + out->text.count, piece, size);
	out->text.count += size;
	out->text.items[out->text.count] = '\0';
}

static bool expand(const char *name, struct output *out)
{
	const int style = DMGL_PARAMS | DMGL_ANSI;

	if (setjmp(out->give_up))
		return false;
	/* Rust first: its older names are valid C++ names too. */
	if (rust_demangle_callback(name, style, append, out) && out->text.count) {
		if (text_starts_with(name, "_ZN"))
			sym_rust_unescape(out->text.items);
		return true;
	}
	out->text.count = 0;
	return cplus_demangle_v3_callback(name, style | DMGL_NO_RECURSE_LIMIT, append, out) &&
	       out->text.count;
}

static void cut(char *from, const char *to)
{
	memmove(from, to, strlen(to) + 1);
}

/* @with is no longer than @old. */
static void replace_all(char *text, const char *old, const char *with)
{
	for (char *at = strstr(text, old); at; at = strstr(at, old))
		cut(mempcpy(at, with, strlen(with)), at + strlen(old));
}

/* How a character changes the depth in template argument lists. */
static int nesting(char c)
{
	if (c == '<')
		return 1;
	return c == '>' ? -1 : 0;
}

/* The '<' of the template argument list that @at lies in, or NULL. */
static const char *list_start(const char *text, const char *at)
{
	for (int depth = 0; at-- > text;) {
		depth -= nesting(*at);
		if (depth < 0)
			return at;
	}
	return NULL;
}

static bool is_container(const char *text, const char *list)
{
	static const char *const endings[] = { "vector", "list",       "deque",	     "set",
					       "map",	 "string",     "stream",     "streambuf",
					       "_ios",	 "unique_ptr", "string_view" };
	const char *name = list;

	while (name > text && (isalnum((unsigned char)name[-1]) || strchr("_:", name[-1])))
		name--;
	for (size_t i = 0; text_starts_with(name, "std::") && i < ARRAY_SIZE(endings); i++) {
		size_t length = strlen(endings[i]);

		if ((size_t)(list - name) > length && !memcmp(list - length, endings[i], length))
			return true;
	}
	return false;
}

/* Drops @argument, such as ", std::less<", wherever it ends a container's arguments. */
static void drop_default(char *text, const char *argument)
{
	for (char *at = strstr(text, argument); at; at = strstr(at + 1, argument)) {
		const char *list = list_start(text, at), *end = at + strlen(argument);

		for (int depth = 1; *end && depth; end++)
			depth += nesting(*end);
		if (*end == '>' && list && is_container(text, list))
			cut(at, end);
	}
}

struct replacement {
	const char *old;
	const char *with;
};

static void shorten(char *text)
{
	/* Each can only be dropped after those above it. */
	static const char *const defaults[] = {
		", std::allocator<", ", std::char_traits<", ", std::less<",
		", std::equal_to<",  ", std::hash<",	    ", std::default_delete<",
	};
	static const struct replacement first[] = {
		{ .old = "std::__cxx11::", .with = "std::" },
		{ .old = "std::__1::", .with = "std::" },
		{ .old = "[abi:cxx11]", .with = "" },
		{ .old = "> >", .with = ">>" },
	};
	static const struct replacement last[] = {
		{ .old = "std::basic_string<char>", .with = "std::string" },
		{ .old = "std::basic_string<wchar_t>", .with = "std::wstring" },
		{ .old = "std::basic_string_view<char>", .with = "std::string_view" },
		{ .old = "std::basic_ostream<char>", .with = "std::ostream" },
		{ .old = "std::basic_istream<char>", .with = "std::istream" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		replace_all(text, first[i].old, first[i].with);
	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		drop_default(text, defaults[i]);
	for (size_t i = 0; i < ARRAY_SIZE(last); i++)
		replace_all(text, last[i].old, last[i].with);
}

char *sym_demangle(const char *name, enum sym_demangle mode)
{
	const char *suffix = strchrnul(name, '@'), *procedure = strstr(name, "_MOD_");
	AUTO_FREE char *mangled = NULL;
	struct output out = { 0 };
	char *result;

	if (mode == SYM_DEMANGLE_NONE || *name != '_' || suffix - name > MAX_MANGLED)
		return strdup(name);
	if (mode == SYM_DEMANGLE_SMART && name[1] == '_' && procedure && procedure > name + 2)
		return text_format("%.*s::%s", (int)(procedure - name - 2), name + 2,
				   procedure + strlen("_MOD_"));
	mangled = strndup(name, suffix - name);
	if (mangled && expand(mangled, &out)) {
		if (mode == SYM_DEMANGLE_SMART)
			shorten(out.text.items);
		result = text_format("%s%s", out.text.items, suffix);
	} else {
		result = strdup(name);
	}
	vec_free(&out.text);
	return result;
}
