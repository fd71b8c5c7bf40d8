/* The frame around a page, and the table that most pages are. */
#include <inttypes.h>

#include "libutil/terminal.h"
#include "libutil/text.h"
#include "pp/front.h"
#include "pp/optop/top.h"

#define NARROWEST_ASIDE 14
#define WIDEST_ASIDE 32
#define QUIET_NS (500 * NS_PER_MS)

static void put_state(FILE *out, const struct top *top)
{
	double seconds = feed_seconds(&top->feed, top_shows_window(top));

	if (top->is_paused)
		fputs("paused, ", out);
	else if (top->has_ended)
		fputs("ended, ", out);
	else if (top_is_live(top))
		fputs("live, ", out);
	fputs(top_shows_window(top) ? "last" : "all", out);
	if (seconds > 0)
		fprintf(out, " %.1f s", seconds);
	if (!top_shows_window(top) && feed_has_lost_past(&top->feed))
		fputs(" still in the session", out);
}

static void put_condition(FILE *out, const struct pp_condition *condition)
{
	fprintf(out, " | %s%s=%s", condition->key->name, condition->is_negated ? "!" : "",
		condition->glob);
}

char *top_status(const struct top *top)
{
	char amount[TOP_AMOUNT_SIZE], *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	put_state(out, top);
	if (top->selection) {
		const struct pp_column *column = &top->selection->columns.items[top->column];

		fprintf(out, " | %s: %" PRIu64 " samples, %s", column->event->label,
			column->total.samples, top_amount(amount, column->event, column->total));
	}
	vec_for_each(condition, &top->filter->where)
		put_condition(out, condition);
	fclose(out);
	return must(text);
}

static bool has_totals(const struct top *top)
{
	const struct top_page *page = top_page(top);

	if (page->kind == &top_list && !top_lists_functions(page))
		return false;
	return top->feed.profile->has_stacks || page->kind == &top_calls;
}

static int put_share(char *text, const struct top *top, const char *heading,
		     const struct pp_count *count)
{
	if (count && count->weight)
		return sprintf(text, "%6.2f%% ", top_share(top, *count));
	return sprintf(text, "%7s ", count ? "" : heading);
}

const char *top_figures(char text[TOP_FIGURES_SIZE], const struct top *top,
			const struct top_row *row)
{
	const struct top_page *page = top_page(top);
	char amount[TOP_AMOUNT_SIZE] = "amount";
	int length;

	*text = '\0';
	if (page->kind->has_no_figures)
		return text;
	length = put_share(text, top, "self", row ? &row->self : NULL);
	if (has_totals(top))
		length += put_share(text + length, top, "total", row ? &row->total : NULL);
	if (page->kind != &top_list)
		return text;
	if (row)
		top_amount(amount, top->selection->columns.items[top->column].event,
			   page->sort == TOP_BY_TOTAL ? row->total : row->self);
	sprintf(text + length, "%9s ", amount);
	return text;
}

static enum screen_style heat_style(const struct top *top, struct pp_count count)
{
	static const enum screen_style styles[] = {
		[TERMINAL_HOT] = STYLE_HOT, [TERMINAL_WARM] = STYLE_WARM
	};

	return count.weight ? styles[terminal_style_of_share(top_share(top, count))] : STYLE_PLAIN;
}

static void scroll_to_cursor(struct top_page *page, int height)
{
	size_t lines = MAX(height, 1);

	/* After a leap the row comes to the middle, and after a step to the edge. */
	if (page->cursor + 1 < page->first || page->cursor > page->first + lines)
		page->first = page->cursor - MIN(page->cursor, lines / 2);
	page->first = MIN(page->first, page->rows.count - MIN(page->rows.count, lines));
	page->first = MIN(page->first, page->cursor);
	if (page->cursor >= page->first + lines)
		page->first = page->cursor - lines + 1;
}

/* A function's name that is too long loses its templates' arguments, until it is scrolled. */
static void draw_text(const struct top *top, const struct top_row *row, struct top_area area,
		      enum screen_style style)
{
	const char *text = top_row_text(top, row);
	int shift = top_page(top)->shift;
	AUTO_FREE char *folded = NULL;

	if (row->aside && !shift && text[screen_fit(text, area.width)])
		folded = text_fold_templates(text);
	screen_put(area.y, area.x, area.width, style, folded ?: text, shift);
}

void top_draw_row(const struct top *top, const struct top_row *row, struct top_area area, char mark)
{
	bool is_cursor = mark == TOP_CURSOR_MARK;
	enum screen_style style = is_cursor ? STYLE_CURSOR : STYLE_PLAIN;
	int x = area.x + 1, end = area.x + area.width;
	char figures[TOP_FIGURES_SIZE];

	if (mark != ' ')
		screen_put(area.y, area.x, area.width, style, (char[]){ mark, '\0' }, 0);
	if (row->is_heading) {
		screen_put(area.y, x, end - x, is_cursor ? style : STYLE_FAINT, row->text, 0);
		return;
	}
	top_figures(figures, top, row);
	screen_put(area.y, x, MIN((int)strlen(figures), end - x),
		   is_cursor ? style : heat_style(top, row->self.weight ? row->self : row->total),
		   figures, 0);
	x += strlen(figures) + 1;
	if (row->aside && end - x >= 2 * NARROWEST_ASIDE) {
		int width = MIN(MAX(area.width / 5, NARROWEST_ASIDE), WIDEST_ASIDE);

		end -= width + 1;
		screen_put(area.y, end + 1, width, style, row->aside, 0);
	}
	draw_text(top, row, (struct top_area){ .y = area.y, .x = x, .width = end - x }, style);
}

void top_draw_heading(const struct top *top, struct top_area area, const char *title)
{
	char figures[TOP_FIGURES_SIZE];
	AUTO_FREE char *text = must(text_format(" %s %s", top_figures(figures, top, NULL), title));

	screen_put(area.y, area.x, area.width, STYLE_HEADING, text, 0);
}

void top_draw_table(const struct top *top, struct top_page *page, struct top_area area,
		    const char *title)
{
	top_draw_heading(top, area, title);
	scroll_to_cursor(page, area.height - 1);
	for (size_t i = page->first; i < page->rows.count && area.height > 1; i++) {
		area.y++;
		area.height--;
		top_draw_row(top, &page->rows.items[i], area,
			     i == page->cursor ? TOP_CURSOR_MARK : ' ');
	}
}

static void draw_paragraph(const char *text, int y, bool ends_there, enum screen_style style)
{
	struct top_rows lines = { 0 };

	top_add_paragraph(&lines, text);
	if (ends_there)
		y -= (int)lines.count - 1;
	vec_for_each(line, &lines)
		screen_put(y++, 0, screen_width(), style, line->text, 0);
	top_rows_free(&lines);
}

static size_t count_notes(const struct top *top)
{
	struct pp_needs shown;
	size_t count = 0;

	if (!top->selection)
		return 0;
	shown = top_shown_needs(top);
	for (size_t i = 0; i < pp_notes_count(top->selection->notes); i++) {
		const char *note = pp_notes_at(top->selection->notes, i);

		if (!text_starts_with(note, PP_NOTE_OF_SESSION) &&
		    front_note_concerns(note, &shown))
			count++;
	}
	return count;
}

static void draw_top_line(const struct top *top)
{
	AUTO_FREE char *status = top_status(top);
	AUTO_FREE char *line = must(text_format("optop: %s", status));
	size_t notes = count_notes(top);
	char badge[32];
	int width;

	screen_put(0, 0, screen_width(), STYLE_BAR, line, 0);
	if (!notes)
		return;
	width = snprintf(badge, sizeof(badge), " ! %zu note%s", notes, notes == 1 ? "" : "s");
	screen_put(0, screen_width() - width, width, STYLE_BAR, badge, 0);
}

static void draw_bottom_line(const struct top *top)
{
	int y = screen_height() - 1;

	if (top->prompt) {
		AUTO_FREE char *line = must(text_format("%s%s_", top->prompt, top->input));

		screen_put(y, 0, screen_width(), STYLE_PLAIN, line, 0);
	} else if (*top->message) {
		draw_paragraph(top->message, y, true, STYLE_CURSOR);
	} else {
		screen_put(y, 0, screen_width(), STYLE_BAR, top_page(top)->kind->hints, 0);
	}
}

void top_draw(struct top *top)
{
	struct top_page *page = top_page(top);
	struct top_area area = { .y = 1, .width = screen_width(), .height = screen_height() - 2 };

	screen_erase();
	draw_top_line(top);
	if (!top->selection && !page->kind->needs_no_samples) {
		AUTO_FREE char *text =
			must(text_format("%s. %s", top->absence.text, top->absence.remedy));

		draw_paragraph(text, 2, false, STYLE_PLAIN);
	} else if (page->kind->draw && page->rows.count) {
		page->kind->draw(top, page, area);
	} else {
		top_draw_table(top, page, area, page->title ?: page->kind->name);
	}
	draw_bottom_line(top);
	screen_show();
}

void top_show_progress(const char *activity)
{
	static uint64_t began;
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!activity) {
		began = 0;
	} else if (!began) {
		began = now;
	} else if (now - began > QUIET_NS) {
		screen_put(screen_height() - 1, 0, screen_width(), STYLE_CURSOR, activity, 0);
		screen_show();
	}
}
