/* Within a binary its whole symbol table is asked, so that a variable is called the same in every run.
 * Between binaries only the variables that were met count.
 */
#include "libpp/profile/variables.h"

#include <inttypes.h>

#include "libpp/profile/loader.h"
#include "libpp/profile/names.h"
#include "libutil/text.h"

/* Texts, and which of them came twice. */
struct census {
	struct intern all;
	struct intern repeated;
};

static void count_text(struct census *census, const char *text)
{
	uint32_t index;

	if (!must(intern_add(&census->all, text, strlen(text) + 1, &index)))
		must(intern_string(&census->repeated, text));
}

static bool is_repeated(const struct census *census, const char *text)
{
	uint32_t index;

	return intern_find(&census->repeated, text, strlen(text) + 1, &index);
}

static void free_census(struct census *census)
{
	intern_free(&census->all);
	intern_free(&census->repeated);
}

/* C++ calls a static variable _ZL4lock, and a global one lock. */
static const char *bare_name(const struct sym_symbol *object)
{
	const char *name = object->name;

	if (!text_starts_with(name, "_ZL"))
		return name;
	name += strlen("_ZL");
	return name + strspn(name, "0123456789");
}

static char *name_in_unit(const struct sym_symbol *object)
{
	return must(text_format("%s %s", bare_name(object), object->unit ?: ""));
}

/* "" if it has no namesake, or is the only one of them that is not static. */
static const char *qualifier_in_binary(const struct pp_profile *profile,
				       const struct census *census, const struct sym_symbol *object)
{
	AUTO_FREE char *in_unit = name_in_unit(object);

	if (!is_repeated(census, bare_name(object)))
		return "";
	if (is_repeated(census, in_unit))
		return pp_format(profile, "0x%" PRIx64, object->address);
	return object->unit ?: "";
}

static void take_census(struct census *census, struct sym_image *binary)
{
	for (size_t i = 0; i < sym_object_count(binary); i++) {
		const struct sym_symbol *object = sym_object_by_index(binary, i);
		AUTO_FREE char *in_unit = name_in_unit(object);

		count_text(census, bare_name(object));
		count_text(census, in_unit);
	}
}

static void qualify_new_variables(const struct pp_profile *profile)
{
	AUTO_FREE struct census *censuses = must_allocate(struct census, profile->images.count);
	struct pp_names *names = profile->names;

	vec_for_each(data, &profile->loader->data) {
		const struct pp_symbol *symbol = (*data)->symbol;
		struct census *census = &censuses[(*data)->image->index];
		struct pp_variable *variable;

		if (!symbol->function || map_get(&names->variables, symbol->index))
			continue;
		if (!intern_count(&census->all))
			take_census(census, symbol->image->binary);
		variable = must_allocate(struct pp_variable, 1);
		variable->symbol = symbol;
		variable->qualifier = qualifier_in_binary(profile, census, symbol->function);
		must(map_put(&names->variables, symbol->index, variable));
	}
	for (size_t i = 0; i < profile->images.count; i++)
		free_census(&censuses[i]);
}

static const char *title_in_binary(const struct pp_profile *profile,
				   const struct pp_variable *variable)
{
	return pp_format(profile, "%s %s", variable->symbol->name, variable->qualifier);
}

/* Builds of one file count as one binary. */
static void mark_those_of_several_binaries(const struct pp_profile *profile)
{
	struct map *variables = &profile->names->variables;
	struct census titles = { 0 };
	struct intern placed = { 0 };

	map_for_each(slot, variables) {
		const struct pp_variable *variable = slot->value;
		const char *place[] = { title_in_binary(profile, variable),
					pp_string(profile, variable->symbol->image->short_name) };

		if (must(intern_add(&placed, place, sizeof(place), &(uint32_t){ 0 })))
			count_text(&titles, place[0]);
	}
	map_for_each(slot, variables) {
		struct pp_variable *variable = slot->value;

		variable->needs_image = is_repeated(&titles, title_in_binary(profile, variable));
	}
	intern_free(&placed);
	free_census(&titles);
}

void pp_variables_distinguish(const struct pp_profile *profile)
{
	/* Another build may have other namesakes, and then the rows would not pair. */
	if (profile->needs.is_compared || !profile->loader->data.count)
		return;
	qualify_new_variables(profile);
	mark_those_of_several_binaries(profile);
}

const char *pp_variable_suffix(const struct pp_profile *profile, const struct pp_symbol *symbol)
{
	const struct pp_variable *variable = map_get(&profile->names->variables, symbol->index);

	if (!variable)
		return "";
	if (variable->needs_image && *variable->qualifier)
		return pp_format(profile, " (%s, %s)", variable->qualifier,
				 symbol->image->short_name);
	if (variable->needs_image)
		return pp_format(profile, " (%s)", symbol->image->short_name);
	return *variable->qualifier ? pp_format(profile, " (%s)", variable->qualifier) : "";
}
