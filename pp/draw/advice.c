/* Findings as text and as JSON. */
#include "pp/draw/advice.h"

#include <inttypes.h>

#include "libutil/text.h"

static void put_part(FILE *out, const char *label, const char *text)
{
	fprintf(out, "   %-10s", label);
	text_put(out, text);
}

static const char *title_of(const struct pp_advice *advice, const struct pp_rule *rule)
{
	return advice->event && rule->title_of_events ? rule->title_of_events : rule->title;
}

static void put_stake(FILE *out, const struct pp_advice *advice, const struct pp_finding *finding)
{
	if (!finding->percent)
		return;
	fprintf(out, "   At stake: %.1f%%", finding->percent);
	if (finding->bytes) {
		fprintf(out, ", %" PRIu64 " bytes", finding->bytes);
	} else if (finding->seconds) {
		fprintf(out, " of the time, %.3f s", finding->seconds);
	} else if (advice->event) {
		fprintf(out, ", %" PRIu64 " ", finding->events);
		text_put(out, advice->event->label);
	}
	fputc('\n', out);
}

static void put_place(FILE *out, const struct pp_finding *finding)
{
	if (!finding->symbol && !finding->line.file)
		return;
	put_part(out, "Where:", finding->symbol ? finding->symbol->name : "");
	if (finding->symbol)
		fputs(finding->line.file ? " at " : " in ", out);
	if (finding->line.file) {
		text_put(out, finding->line.file);
		fprintf(out, ":%u", finding->line.line);
	} else if (finding->symbol) {
		text_put(out, finding->symbol->image->name);
	}
	fputc('\n', out);
}

void pp_advice_write_text(const struct pp_advice *advice, FILE *out)
{
	bool is_among_flaws = false;

	if (!advice->findings.count || advice->findings.items->rule->is_flaw)
		fputs("No rule found anything. `opreport -l` shows where the samples are.\n", out);
	vec_for_each(finding, &advice->findings) {
		size_t number = finding - advice->findings.items + 1;

		if (finding->rule->is_flaw && !is_among_flaws)
			fputs("\nFlaws of the profile, which may hide findings:\n\n", out);
		else if (number > 1)
			fputc('\n', out);
		is_among_flaws = finding->rule->is_flaw;
		fprintf(out, "%zu. %s [%s]\n", number, title_of(advice, finding->rule),
			finding->rule->name);
		put_stake(out, advice, finding);
		put_place(out, finding);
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
		json_add_text(object, "title", title_of(advice, finding->rule));
		json_add_flag(object, "flaw", finding->rule->is_flaw);
		json_add_real(object, "percent", finding->percent);
		json_add_real(object, "seconds", finding->seconds);
		if (finding->bytes)
			json_add_integer(object, "bytes", finding->bytes);
		if (advice->event && !finding->bytes) {
			json_add_text(object, "event", advice->event->label);
			json_add_integer(object, "events", finding->events);
		}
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
