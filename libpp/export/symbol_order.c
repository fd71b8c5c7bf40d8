/* The functions that ran, the heaviest first, for a linker to lay side by side. lld reads the names
 * of symbols, and gold those of sections.
 */
#include "libpp/export/export.h"
#include "libpp/export/hot_code.h"
#include "libutil/text.h"

struct writer {
	FILE *out;
	bool names_sections;
	struct intern lines; /* lld warns of one that is repeated */
	struct intern split; /* the names of the functions that have a cold piece */
};

static void put_line(struct writer *writer, const char *prefix, const char *name, size_t length)
{
	AUTO_FREE char *line = must(text_format("%s%.*s\n", prefix, (int)length, name));
	uint32_t index;

	if (must(intern_add(&writer->lines, line, strlen(line), &index)))
		fputs(line, writer->out);
}

/* A binary does not tell which of a compiler's sections a function was in, so all are named. */
static void put_name(struct writer *writer, const char *name)
{
	size_t length = strcspn(name, "@"); /* without a version */

	if (!writer->names_sections) {
		put_line(writer, "", name, length);
	} else if (text_ends_with(name, ".cold")) {
		length = strlen(name) - strlen(".cold");
		put_line(writer, ".text.unlikely.", name, length);
		put_line(writer, ".text.split.", name, length);
	} else {
		put_line(writer, ".text.", name, length);
		put_line(writer, ".text.hot.", name, length);
		put_line(writer, ".text.startup.", name, length);
		put_line(writer, ".text.exit.", name, length);
		/* All of a function that is declared cold is there. Of any other, its cold piece is. */
		if (!intern_find(&writer->split, name, length, &(uint32_t){ 0 }))
			put_line(writer, ".text.unlikely.", name, length);
	}
}

static void find_split_functions(struct writer *writer, const struct sym_entries *entries)
{
	vec_for_each(entry, entries)
		if (text_ends_with(entry->name, ".cold"))
			must(intern_add(&writer->split, entry->name,
					strlen(entry->name) - strlen(".cold"), &(uint32_t){ 0 }));
}

/* Its section is called after any one of its aliases, as with C++'s constructors. */
static void put_function(struct writer *writer, const struct pp_hot_function *function,
			 const struct sym_entries *entries)
{
	for (const struct sym_entry *entry = pp_hot_function_entry(function, entries, NULL); entry;
	     entry = pp_hot_function_entry(function, entries, entry))
		put_name(writer, entry->name);
}

static void note_build(const struct pp_hot_code *code)
{
	bool is_known = false;

	vec_for_each(function, &code->functions) {
		enum sym_placing placing =
			sym_function_placing(code->binary, function->symbol->function);

		if (placing == SYM_PLACING_SHARED) {
			pp_note(code->selection->notes,
				"a linker cannot move %s by itself: compile it with "
				"-ffunction-sections",
				function->symbol->name);
			return;
		}
		is_known |= placing == SYM_PLACING_ALONE;
	}
	if (!is_known)
		pp_note(code->selection->notes,
			"a linker follows this order only for code that is compiled with "
			"-ffunction-sections; without -g, %s does not show whether it was",
			code->image->name);
}

static bool is_for_gold(const struct pp_export *export, const struct pp_hot_code *code)
{
	if (export->linker)
		return !strcmp(export->linker, "gold");
	if (!sym_has_section(code->binary, ".note.gnu.gold-version"))
		return false;
	pp_note(code->selection->notes,
		"gold linked %s, so this is for its --section-ordering-file; --linker=lld gives "
		"symbols",
		code->image->name);
	return true;
}

int pp_export_symbol_order(const struct pp_export *export, struct error *err)
{
	struct writer writer = { .out = export->out };
	struct sym_entries entries = { 0 };
	struct pp_hot_code code;
	int ret = pp_hot_code_gather(&code, export->selection, err);

	if (!ret)
		ret = pp_hot_code_entries(&code, &entries, err);
	if (!ret) {
		writer.names_sections = is_for_gold(export, &code);
		find_split_functions(&writer, &entries);
		vec_for_each(function, &code.functions)
			put_function(&writer, function, &entries);
		note_build(&code);
	}
	intern_free(&writer.lines);
	intern_free(&writer.split);
	vec_free(&entries);
	pp_hot_code_free(&code);
	return ret;
}
