/* Findings as text and as JSON. */
#include "libpp/advice/advice.h"
#include "libutil/text.h"

static void put_part(FILE *out, const char *label, const char *text)
{
	fprintf(out, "   %-10s", label);
	text_put(out, text);
}

void pp_advice_write_text(const struct pp_advice *advice, FILE *out)
{
	if (!advice->findings.count)
		fputs("No rule found anything. `opreport -l` shows where the time goes.\n", out);
	vec_for_each(finding, &advice->findings) {
		size_t number = finding - advice->findings.items + 1;

		fprintf(out, "%s%zu. %s [%s]\n", number > 1 ? "\n" : "", number,
			finding->rule->title, finding->rule->name);
		if (finding->percent)
			fprintf(out,
				finding->seconds ? "   At stake: %.1f%% of the time, %.3f s\n" :
						   "   At stake: %.1f%%\n",
				finding->percent, finding->seconds);
		if (finding->symbol) {
			put_part(out, "Where:", finding->symbol->name);
			fputs(finding->line.file ? " at " : " in ", out);
			text_put(out, finding->line.file ?: finding->symbol->image->name);
			fprintf(out, finding->line.file ? ":%u\n" : "\n", finding->line.line);
		}
		put_part(out, "Evidence:", finding->evidence);
		fputc('\n', out);
		put_part(out, "Remedy:", finding->remedy);
		fputc('\n', out);
	}
}

void pp_advice_add_json(const struct pp_advice *advice, struct pp_json *json, json_object *parent)
{
	json_object *list = pp_json_add(json, parent, "findings", json_object_new_array());

	vec_for_each(finding, &advice->findings) {
		json_object *object = pp_json_add(json, list, NULL, json_object_new_object());

		pp_json_add_text(json, object, "rule", finding->rule->name);
		pp_json_add_text(json, object, "title", finding->rule->title);
		pp_json_add(json, object, "flaw", json_object_new_boolean(finding->rule->is_flaw));
		pp_json_add_real(json, object, "percent", finding->percent);
		pp_json_add_real(json, object, "seconds", finding->seconds);
		if (finding->symbol) {
			pp_json_add_text(json, object, "symbol", finding->symbol->name);
			pp_json_add_text(json, object, "image", finding->symbol->image->name);
		}
		if (finding->line.file) {
			pp_json_add_text(json, object, "file", finding->line.file);
			pp_json_add(json, object, "line",
				    json_object_new_uint64(finding->line.line));
		}
		pp_json_add_text(json, object, "evidence", finding->evidence);
		pp_json_add_text(json, object, "remedy", finding->remedy);
	}
}
