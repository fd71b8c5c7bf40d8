/* Findings as text and as JSON. */
#include "pp/draw/advice.h"

#include <inttypes.h>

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
		if (finding->bytes)
			fprintf(out, "   At stake: %.1f%%, %" PRIu64 " bytes\n", finding->percent,
				finding->bytes);
		else if (finding->percent)
			fprintf(out,
				finding->seconds ? "   At stake: %.1f%% of the time, %.3f s\n" :
						   "   At stake: %.1f%%\n",
				finding->percent, finding->seconds);
		if (finding->symbol) {
			put_part(out, "Where:", finding->symbol->name);
			fputs(finding->line.file ? " at " : " in ", out);
			text_put(out, finding->line.file ?: finding->symbol->image->name);
			fprintf(out, finding->line.file ? ":%u\n" : "\n", finding->line.line);
		} else if (finding->line.file) {
			put_part(out, "Where:", finding->line.file);
			fprintf(out, ":%u\n", finding->line.line);
		}
		put_part(out, "Evidence:", finding->evidence);
		fputc('\n', out);
		put_part(out, "Remedy:", finding->remedy);
		fputc('\n', out);
	}
}

void pp_advice_add_json(const struct pp_advice *advice, json_object *parent)
{
	json_object *list = json_add_array(parent, "findings");

	vec_for_each(finding, &advice->findings) {
		json_object *object = json_add_object(list, NULL);

		json_add_text(object, "rule", finding->rule->name);
		json_add_text(object, "title", finding->rule->title);
		json_add_flag(object, "flaw", finding->rule->is_flaw);
		json_add_real(object, "percent", finding->percent);
		json_add_real(object, "seconds", finding->seconds);
		if (finding->bytes)
			json_add_integer(object, "bytes", finding->bytes);
		if (finding->symbol) {
			json_add_text(object, "symbol", finding->symbol->name);
			json_add_text(object, "image", finding->symbol->image->name);
		}
		if (finding->line.file) {
			json_add_text(object, "file", finding->line.file);
			json_add_integer(object, "line", finding->line.line);
		}
		json_add_text(object, "evidence", finding->evidence);
		json_add_text(object, "remedy", finding->remedy);
	}
}
