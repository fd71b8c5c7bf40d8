/* BOLT's profile of plain samples, its "fdata": a line "1 FUNCTION OFFSET COUNT" for each address. */
#include <inttypes.h>
#include <math.h>

#include "libpp/export/export.h"
#include "libpp/export/hot_code.h"

/* BOLT calls a local symbol NAME/N, where N counts the local symbols of that name by address,
 * variables too. Returns each entry's N, or 0 for a global one. The caller frees it.
 */
static uint32_t *number_locals(const struct sym_entries *entries)
{
	uint32_t *numbers = must_allocate(uint32_t, entries->count);
	AUTO_FREE uint32_t *seen = must_allocate(uint32_t, entries->count);
	struct intern names = { 0 };

	vec_for_each(entry, entries) {
		uint32_t index;

		if (!entry->is_local)
			continue;
		must(intern_add(&names, entry->name, strlen(entry->name), &index));
		numbers[entry - entries->items] = ++seen[index];
	}
	intern_free(&names);
	return numbers;
}

static void put_name(FILE *out, const char *name)
{
	for (; *name; name++) {
		if (*name == ' ' || *name == '\\')
			fputc('\\', out);
		fputc(*name, out);
	}
}

static void put_function(FILE *out, const struct pp_hot_function *function, const char *name,
			 uint32_t number)
{
	vec_for_each(hit, &function->hits) {
		fputs("1 ", out);
		put_name(out, name);
		if (number)
			fprintf(out, "/%" PRIu32, number);
		fprintf(out, " %" PRIx64 " %.0f\n", hit->address - function->symbol->address,
			fmax(hit->weight, 1));
	}
}

/* BOLT divides a block's samples by its length only for an event that it knows by these names. */
static const char *event_for_bolt(const struct pp_hot_code *code)
{
	if (code->is_time)
		return "cycles";
	if (strcasestr(code->event->name, "branch") || strcasestr(code->event->name, "br_"))
		return "branches";
	return strcasestr(code->event->name, "inst") ? "instructions" : "other";
}

static void put_profile(FILE *out, const struct pp_hot_code *code,
			const struct sym_entries *entries)
{
	AUTO_FREE uint32_t *numbers = number_locals(entries);

	fprintf(out, "no_lbr %s:\n", event_for_bolt(code));
	vec_for_each(function, &code->functions) {
		const struct sym_entry *entry = pp_hot_function_entry(function, entries, NULL);

		if (entry)
			put_function(out, function, entry->name, numbers[entry - entries->items]);
	}
}

static int check_build(const struct pp_hot_code *code, struct error *err)
{
	if (sym_has_section(code->binary, ".note.bolt_info")) {
		error_format(err, 0, "%s is BOLT's own output, which it does not take again",
			     code->image->name);
		error_remedy(err, "Profile the binary that BOLT was given.");
		return -EINVAL;
	}
	if (!sym_has_section(code->binary, ".rela.text"))
		pp_note(code->selection->notes,
			"%s has no relocations, so BOLT cannot move its functions: link it with "
			"-Wl,--emit-relocs, and profile it again",
			code->image->name);
	return 0;
}

int pp_export_bolt(const struct pp_export *export, struct error *err)
{
	struct sym_entries entries = { 0 };
	struct pp_hot_code code;
	int ret = pp_hot_code_gather(&code, export->selection, err);

	if (!ret)
		ret = pp_hot_code_entries(&code, &entries, err);
	if (!ret)
		ret = check_build(&code, err);
	if (!ret)
		put_profile(export->out, &code, &entries);
	vec_free(&entries);
	pp_hot_code_free(&code);
	return ret;
}
