/* What a function is called, and which symbols are one function. */
#include "libpp/profile/function.h"

#include <ctype.h>

#include "libpp/profile/namesakes.h"
#include "libutil/text.h"

/* What tells a function from its namesakes. */
struct distinction {
	const char *qualifier; /* the end of its file's path, or NULL */
	bool needs_line; /* one is in the same file, as Fortran's contained procedures can be */
};

/* Of target_clones; clang adds a number. The names are exact, as Go's functions follow a dot too. */
static bool is_target_suffix(const char *text)
{
	static const char *const targets[] = {
		".default",	   ".avx",	     ".avx2",	      ".avx512f",
		".avx512bw",	   ".avx512vl",	     ".sse4_1",	      ".sse4_2",
		".sse4.1",	   ".sse4.2",	     ".arch_haswell", ".arch_x86_64_v2",
		".arch_x86_64_v3", ".arch_x86_64_v4"
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (text_starts_with(text, targets[i]) &&
		    text_matches(TEXT_GLOBS("", ".[0-9]"), text + strlen(targets[i])))
			return true;
	return false;
}

/* Whether all of @text is suffixes such as ".part.0" and ".cold". */
static bool is_clone_suffix(const char *text)
{
	static const char *const kinds[] = { ".constprop.", ".isra.", ".part.",	  ".cold.",
					     ".lto_priv.",  ".llvm.", ".__uniq.", ".specialized." };

	while (*text && strcmp(text, ".cold") && !is_target_suffix(text)) {
		size_t length = 0;

		for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
			if (text_starts_with(text, kinds[i]))
				length = strlen(kinds[i]);
		if (!length || !isdigit((unsigned char)text[length]))
			return false;
		text += length + strspn(text + length, "0123456789");
	}
	return true;
}

size_t pp_name_stem_length(const char *name)
{
	const char *demangled_suffix = strstr(name, " [clone .");
	const char *dot = strchrnul(name, '.');

	if (demangled_suffix && !text_starts_with(demangled_suffix, " [clone ._omp_fn"))
		return demangled_suffix - name;
	while (!is_clone_suffix(dot))
		dot = strchrnul(dot + 1, '.');
	return dot - name;
}

size_t pp_function_stem_length(const struct pp_symbol *symbol)
{
	uint8_t kind = symbol->image->record.kind;

	/* In other languages such suffixes are parts of the name. */
	if (kind == DB_IMAGE_JIT || kind == DB_IMAGE_ANON || kind == DB_IMAGE_SOURCE)
		return strlen(symbol->name);
	/* Go's symbol table marks assembly so, and its own table does not. */
	if (text_ends_with(symbol->name, ".abi0"))
		return strlen(symbol->name) - strlen(".abi0");
	return pp_name_stem_length(symbol->name);
}

size_t pp_function_bare_length(const struct pp_symbol *symbol)
{
	if (!text_starts_with(symbol->mangled, "_ZL") || !strstr(symbol->mangled, ".__uniq."))
		return 0;
	return strcspn(symbol->name, "(");
}

/* Past the brackets that open at @at, and a qualifier after them. */
static const char *skip_brackets(const char *at, const char *end)
{
	int depth = 0;

	do {
		if (*at == '(' || *at == '[')
			depth++;
		else if (*at == ')' || *at == ']')
			depth--;
	} while (++at < end && depth);
	return text_starts_with(at, " const") ? at + strlen(" const") : at;
}

char *pp_name_without_parameters(const char *name, size_t length)
{
	char *shorter = must_allocate(char, length + 1), *to = shorter;

	for (const char *at = name, *end = name + length; at < end;) {
		bool is_of_name = text_starts_with(at, "(anonymous namespace)") ||
				  (*at == '(' && text_ends_with(shorter, "operator"));

		if ((*at == '(' && !is_of_name) || text_starts_with(at, "[abi:"))
			at = skip_brackets(at, end);
		else
			*to++ = *at++;
	}
	return shorter;
}

/* Only a template's name has one. It ends at the last space outside brackets. */
static void drop_return_type(char *name)
{
	int depth = 0;

	if (!text_ends_with(name, ">") || strstr(name, "operator"))
		return;
	for (char *at = strchr(name, '\0') - 1; at > name; at--) {
		if (strchr(">)}", *at)) {
			depth++;
		} else if (strchr("<({", *at)) {
			depth--;
		} else if (*at == ' ' && !depth) {
			memmove(name, at + 1, strlen(at + 1) + 1);
			return;
		}
	}
}

char *pp_function_short_name(const struct pp_symbol *symbol)
{
	bool may_be_static = symbol->inlined || (symbol->function && symbol->function->unit);
	char *name;

	if (!may_be_static || !text_starts_with(symbol->mangled, "_Z"))
		return NULL;
	name = pp_name_without_parameters(symbol->name, pp_name_stem_length(symbol->name));
	drop_return_type(name);
	return name;
}

bool pp_function_is_named_by_address(const struct pp_symbol *symbol)
{
	return symbol->function && text_starts_with(symbol->mangled, "0x");
}

const char *pp_function_file(const struct pp_symbol *symbol)
{
	if (symbol->inlined)
		return sym_inlined_file(symbol->image->binary, symbol->inlined);
	if (symbol->function)
		return sym_function_file(symbol->image->binary, symbol->function);
	return NULL;
}

/* The shortest run of whole parts at the end of @path that @other does not end with. */
static const char *telling_end(const char *path, const char *other)
{
	const char *end = strchr(path, '\0'), *other_end = strchr(other, '\0');

	while (end > path && other_end > other && end[-1] == other_end[-1]) {
		end--;
		other_end--;
	}
	if (end > path)
		end--;
	while (end > path && end[-1] != '/')
		end--;
	return end;
}

/* Lengthens *@qualifier as far as it takes to tell @symbol from a namesake in @other_file. */
static void tell_apart(const struct pp_symbol *symbol, const char *other_file,
		       const char **qualifier)
{
	const char *file = pp_function_file(symbol), *end;

	if (!file || (other_file && !strcmp(file, other_file)))
		return;
	end = other_file ? telling_end(file, other_file) : basename(file);
	if (!*qualifier || strlen(end) > strlen(*qualifier))
		*qualifier = end;
}

static void tell_from_functions(const struct pp_profile *profile, const struct pp_symbol *symbol,
				const char **qualifier)
{
	struct pp_nearest_files nearest = pp_namesakes_nearest(profile, symbol);

	for (size_t i = 0; i < nearest.count; i++)
		tell_apart(symbol, nearest.files[i], qualifier);
}

/* No table lists inlined functions, so only those that have been met so far count. */
static void tell_from_inlined(const struct pp_profile *profile, const struct pp_symbol *symbol,
			      struct distinction *distinction)
{
	for (uint64_t variant = 0;; variant++) {
		const struct pp_symbol *other = pp_inlined_namesake(profile, symbol, variant);
		const char *file, *other_file;

		if (!other)
			return;
		if (other == symbol)
			continue;
		file = pp_function_file(symbol);
		other_file = pp_function_file(other);
		tell_apart(symbol, other_file, &distinction->qualifier);
		distinction->needs_line |= file && other_file && !strcmp(file, other_file);
	}
}

static struct distinction distinguish(const struct pp_profile *profile,
				      const struct pp_symbol *symbol)
{
	struct distinction distinction = { 0 };

	if (symbol->function)
		tell_from_functions(profile, symbol, &distinction.qualifier);
	if (symbol->inlined)
		tell_from_inlined(profile, symbol, &distinction);
	return distinction;
}

const char *pp_function_qualifier(const struct pp_profile *profile, const struct pp_symbol *symbol)
{
	return distinguish(profile, symbol).qualifier;
}

const char *pp_function_title(const struct pp_profile *profile, const struct pp_symbol *symbol)
{
	const char *title = map_get(&profile->names->titles, symbol->index), *qualifier;
	struct distinction distinction;

	if (title)
		return title;
	distinction = distinguish(profile, symbol);
	qualifier = distinction.qualifier;
	if (distinction.needs_line)
		qualifier =
			pp_format(profile, "%s:%u", qualifier ?: basename(pp_function_file(symbol)),
				  sym_inlined_start_line(symbol->inlined));
	title = qualifier ? pp_format(profile, "%s (%s)", symbol->name, qualifier) : symbol->name;
	/* An inlined function may yet meet a namesake. */
	if (!symbol->inlined)
		must(map_put(&profile->names->titles, symbol->index, (void *)title));
	return title;
}

enum likeness {
	SAME_NAME,
	SAME_TITLE
};

static const struct pp_symbol *first_alike(const struct pp_profile *profile,
					   const struct pp_symbol *symbol, enum likeness likeness)
{
	const char *text =
		likeness == SAME_NAME ? symbol->name : pp_function_title(profile, symbol);
	const uintptr_t identity[] = { (uintptr_t)symbol->image->name, (uintptr_t)text,
				       symbol->inlined ? (uintptr_t)symbol->name : 0, likeness };
	struct pp_names *names = profile->names;
	uint32_t index;

	if (must(intern_add(&names->identities, identity, sizeof(identity), &index)))
		must_push(&names->first_of_identity, symbol);
	return names->first_of_identity.items[index];
}

/* A title may take debug information to find, and matters only once a name has come twice. */
static const struct pp_symbol *find_first(const struct pp_profile *profile,
					  const struct pp_symbol *symbol)
{
	if (!symbol->inlined) {
		const struct pp_symbol *namesake = first_alike(profile, symbol, SAME_NAME);

		if (namesake == symbol)
			return symbol;
		first_alike(profile, namesake, SAME_TITLE);
	}
	return first_alike(profile, symbol, SAME_TITLE);
}

const struct pp_symbol *pp_function_of(const struct pp_profile *profile,
				       const struct pp_symbol *symbol)
{
	struct pp_names *names = profile->names;

	while (names->firsts.count <= symbol->index)
		must_push(&names->firsts, NULL);
	if (!names->firsts.items[symbol->index])
		names->firsts.items[symbol->index] = find_first(profile, symbol);
	return names->firsts.items[symbol->index];
}

enum pp_startup pp_function_startup(const struct pp_symbol *symbol)
{
	const char *const *mains = TEXT_GLOBS("main", "*::main", "main.main", "MAIN__", "<module>",
					      "void *.main(java.lang.String[[]])");

	if (text_matches(mains, symbol->name))
		return PP_STARTUP_MAIN;
	if (!strcmp(symbol->name, "_start"))
		return PP_STARTUP_SYSTEM;
	if (symbol->image->is_system && !symbol->image->is_kernel)
		return PP_STARTUP_SYSTEM;
	return PP_STARTUP_NONE;
}
