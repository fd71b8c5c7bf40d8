/* Interns strings and symbols. */
#include "libpp/profile/names.h"

#include <stdarg.h>

const char *pp_string(const struct pp_profile *profile, const char *text)
{
	return must(intern_string(&profile->names->strings, text ?: ""));
}

const char *pp_format(const struct pp_profile *profile, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	must(vasprintf(&text, format, args));
	va_end(args);
	return pp_string(profile, text);
}

struct symbol_key {
	const void *home; /* see home_of() */
	const char *mangled;
	const char *scope;
	uint64_t variant; /* tells apart the symbols of an image that have one name */
	uint64_t is_inlined;
};

/* Each process has an image of its own for generated code, but their methods are the same. */
static const void *home_of(const struct pp_image *image)
{
	if (image->record.kind == DB_IMAGE_JIT)
		return image->name;
	return image;
}

static const struct pp_symbol *find_or_make(const struct pp_profile *profile,
					    const struct pp_symbol *wanted, uint64_t variant)
{
	struct pp_names *names = profile->names;
	const char *mangled = pp_string(profile, wanted->mangled);
	const struct symbol_key key = { .home = home_of(wanted->image),
					.mangled = mangled,
					.scope = wanted->scope,
					.variant = variant,
					.is_inlined = wanted->inlined != NULL };
	AUTO_FREE char *demangled = NULL;
	struct pp_symbol *symbol;
	uint32_t index;

	if (!must(intern_add(&names->symbol_keys, &key, sizeof(key), &index)))
		return names->symbols.items[index];
	demangled = must(sym_demangle(mangled, wanted->is_named ? profile->input->demangle :
								  SYM_DEMANGLE_NONE));
	symbol = must_allocate(struct pp_symbol, 1);
	*symbol = *wanted;
	symbol->index = index;
	symbol->mangled = mangled;
	symbol->name = wanted->scope ? pp_format(profile, "%s%s", wanted->scope, demangled) :
				       pp_string(profile, demangled);
	must_push(&names->symbols, symbol);
	return symbol;
}

const struct pp_symbol *pp_symbol_of(const struct pp_profile *profile,
				     const struct pp_symbol *symbol)
{
	uint8_t kind = symbol->image->record.kind;
	/* A JIT compiles one method many times, to many addresses. */
	bool moves = kind == DB_IMAGE_JIT || kind == DB_IMAGE_ANON;

	return find_or_make(profile, symbol, moves ? 0 : symbol->address);
}

const struct pp_symbol *pp_inlined_symbol(const struct pp_profile *profile,
					  const struct pp_image *image,
					  const struct sym_inlined *inlined)
{
	struct pp_symbol wanted = {
		.image = image,
		.mangled = inlined->name,
		.inlined = inlined,
		.is_named = true,
	};
	const struct pp_symbol *symbol = map_get(&profile->names->inlined, (uintptr_t)inlined);
	uint64_t variant = 0;

	if (symbol)
		return symbol;
	wanted.scope = sym_inlined_scope(image->binary, inlined);
	do
		symbol = find_or_make(profile, &wanted, variant++);
	while (!sym_inlined_is_same(image->binary, symbol->inlined, inlined));
	must(map_put(&profile->names->inlined, (uintptr_t)inlined, (void *)symbol));
	return symbol;
}

const struct pp_symbol *pp_inlined_namesake(const struct pp_profile *profile,
					    const struct pp_symbol *symbol, uint64_t variant)
{
	const struct symbol_key key = { .home = home_of(symbol->image),
					.mangled = symbol->mangled,
					.scope = symbol->scope,
					.variant = variant,
					.is_inlined = true };
	uint32_t index;

	if (!intern_find(&profile->names->symbol_keys, &key, sizeof(key), &index))
		return NULL;
	return profile->names->symbols.items[index];
}

const struct pp_symbol *pp_label_symbol(const struct pp_profile *profile,
					const struct pp_image *image, const char *name)
{
	const struct pp_symbol symbol = { .image = image ?: profile->unknown_image,
					  .mangled = name };

	return pp_symbol_of(profile, &symbol);
}

const struct pp_symbol *pp_cut_symbol(const struct pp_profile *profile)
{
	return pp_label_symbol(profile, NULL, PP_CUT_NAME);
}

void pp_names_free(struct pp_names *names)
{
	vec_for_each(symbol, &names->symbols)
		free(*symbol);
	map_for_each(slot, &names->functions)
		free(slot->value);
	map_for_each(slot, &names->variables)
		free(slot->value);
	intern_free(&names->strings);
	vec_free(&names->symbols);
	intern_free(&names->symbol_keys);
	map_free(&names->found);
	map_free(&names->inlined);
	map_free(&names->titles);
	vec_free(&names->firsts);
	intern_free(&names->identities);
	vec_free(&names->first_of_identity);
	map_free(&names->functions);
	map_free(&names->variables);
	free(names);
}
