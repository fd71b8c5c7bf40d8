/* The page of one function's code: source and machine code, with the cursor in one of the two. */
#include "libutil/text.h"
#include "pp/optop/listing.h"

/* On a narrower screen, one half is above the other. */
#define SIDE_BY_SIDE_FROM 120
/* With less than this share of its total as its own, a function is hot where it calls. */
#define OWN_SHARE 10
#define BESIDE_MARK '*'

static bool ranks_by_self(const struct top_rows *rows)
{
	struct pp_count self = { 0 }, total = { 0 };

	vec_for_each(row, rows) {
		pp_count_add(&self, row->self);
		pp_count_add(&total, row->total);
	}
	return pp_share(self, total) >= OWN_SHARE;
}

static uint64_t heat_of(const struct top_row *row, bool by_self)
{
	return by_self ? row->self.weight : row->total.weight;
}

static bool is_hotter(const struct top_row *a, const struct top_row *b, bool by_self)
{
	if (heat_of(a, by_self) != heat_of(b, by_self))
		return heat_of(a, by_self) > heat_of(b, by_self);
	return a < b;
}

/* In order of heat, the row after @from, or with no @from the first. NULL at the end. */
static const struct top_row *next_cooler(const struct top_rows *rows, const struct top_row *from)
{
	bool by_self = ranks_by_self(rows);
	const struct top_row *best = NULL;

	vec_for_each(row, rows)
		if (heat_of(row, by_self) && (!from || is_hotter(from, row, by_self)) &&
		    (!best || is_hotter(row, best, by_self)))
			best = row;
	return best;
}

static const struct top_row *next_hotter(const struct top_rows *rows, const struct top_row *from)
{
	bool by_self = ranks_by_self(rows);
	const struct top_row *best = NULL;

	vec_for_each(row, rows)
		if (heat_of(row, by_self) && is_hotter(row, from, by_self) &&
		    (!best || is_hotter(best, row, by_self)))
			best = row;
	return best;
}

static void swap_halves(struct top_page *page)
{
	struct top_rows rows = page->rows;

	page->rows = page->beside;
	page->beside = rows;
}

static void build(struct top *top, struct top_page *page)
{
	const struct pp_symbol *function = top_find_function(top, &page->function);
	struct top_listing listing;
	const struct top_row *hottest;
	struct error why = { 0 };
	bool has_text;

	page->title = must(strdup(page->function.title));
	if (!function) {
		top_add_paragraph(&page->rows, "It has no samples now.");
		return;
	}
	listing = top_find_places(top, function);
	top_list_machine_code(&listing, &page->beside, &why);
	has_text = top_list_source(&listing, &page->beside, &page->rows);
	vec_free(&listing.places);
	page->piece_count = listing.piece_count;
	if (listing.has_other_builds) {
		free(page->title);
		page->title = must(text_format("hottest build only: %s", page->function.title));
	}
	if (!page->is_placed || !page->rows.count || !page->beside.count)
		page->is_in_machine_code = page->beside.count && !has_text;
	if (page->is_in_machine_code)
		swap_halves(page);
	if (!page->rows.count) {
		AUTO_FREE char *text =
			must(text_format("There is nothing to show: %s. %s", why.text, why.remedy));

		top_add_paragraph(&page->rows, text);
		return;
	}
	hottest = next_cooler(&page->rows, NULL);
	if (!page->is_placed && hottest)
		top_place(page, hottest - page->rows.items);
}

static bool is_same_line(const struct top_row *a, const struct top_row *b)
{
	return a->line.file && a->line.file == b->line.file && a->line.line == b->line.line;
}

/* The hottest row of the other half that has the cursor's line, or NULL. */
static const struct top_row *counterpart(const struct top_page *page)
{
	const struct top_row *best = NULL;

	vec_for_each(row, &page->beside)
		if (is_same_line(row, &page->rows.items[page->cursor]) &&
		    (!best || row->total.weight > best->total.weight))
			best = row;
	return best;
}

static void draw_beside(const struct top *top, struct top_page *page, struct top_area area,
			const char *title)
{
	const struct top_row *row = counterpart(page);
	size_t lines = MAX(area.height - 1, 0), count = page->beside.count;

	if (row) {
		size_t middle = row - page->beside.items;

		page->first_beside = middle - MIN(middle, lines / 2);
	}
	page->first_beside = MIN(page->first_beside, count - MIN(count, lines));
	top_draw_heading(top, area, title);
	for (size_t i = page->first_beside; i < MIN(count, page->first_beside + lines); i++) {
		row = &page->beside.items[i];
		area.y++;
		top_draw_row(top, row, area,
			     is_same_line(row, &page->rows.items[page->cursor]) ? BESIDE_MARK :
										  ' ');
	}
}

static char *title_of_machine_code(const struct top_page *page)
{
	if (page->piece_count <= 1)
		return must(strdup("machine code"));
	return must(text_format("machine code of the hottest of %zu copies", page->piece_count));
}

static void draw(struct top *top, struct top_page *page, struct top_area area)
{
	const char *file = page->rows.items[page->cursor].line.file;
	AUTO_FREE char *source_title = must(
		text_format("%s%s%s", page->title, file ? ", " : "", file ? basename(file) : ""));
	AUTO_FREE char *machine_title = title_of_machine_code(page);
	struct top_area source = area, machine = area;

	if (!page->beside.count) {
		AUTO_FREE char *bare = must(
			text_format("no source lines%s: %s",
				    page->piece_count > 1 ? ", hottest copy" : "", page->title));

		top_draw_table(top, page, area, page->is_in_machine_code ? bare : source_title);
		return;
	}
	if (area.width >= SIDE_BY_SIDE_FROM) {
		source.width = area.width / 2;
		machine.x = source.width + 1;
		machine.width = area.width - machine.x;
	} else {
		source.height = area.height / 2;
		machine.y += source.height;
		machine.height -= source.height;
	}
	if (page->is_in_machine_code) {
		draw_beside(top, page, source, source_title);
		top_draw_table(top, page, machine, machine_title);
	} else {
		top_draw_table(top, page, source, source_title);
		draw_beside(top, page, machine, machine_title);
	}
}

static void change_half(struct top *top)
{
	struct top_page *page = top_page(top);
	const struct top_row *row;
	size_t first = page->first;

	if (!page->beside.count) {
		top_say(top, "This function has no %s.",
			page->is_in_machine_code ? "source lines" : "machine code");
		return;
	}
	row = counterpart(page) ?: page->beside.items + page->first_beside;
	swap_halves(page);
	page->is_in_machine_code = !page->is_in_machine_code;
	page->first = page->first_beside;
	page->first_beside = first;
	top_place(page, row - page->rows.items);
}

static void go_cooler(struct top *top)
{
	struct top_page *page = top_page(top);
	const struct top_row *row =
		next_cooler(&page->rows, top_row(top)) ?: next_cooler(&page->rows, NULL);

	if (row)
		top_place(page, row - page->rows.items);
}

static void go_hotter(struct top *top)
{
	struct top_page *page = top_page(top);
	const struct top_row *row = top_row(top) ? next_hotter(&page->rows, top_row(top)) : NULL;

	if (row)
		top_place(page, row - page->rows.items);
}

static void go_on(struct top *top)
{
	if (*top_page(top)->search)
		top_search_on(top, 1);
	else
		go_cooler(top);
}

/* On a page of its own, so that q leads back to the jump. */
static void take_jump(struct top *top, uint64_t address)
{
	size_t first = top_page(top)->first;
	struct top_page *page;

	top_push_function(top, &top_code, top_chosen_function(top));
	page = top_page(top);
	page->is_in_machine_code = true;
	page->is_placed = true;
	page->cursor_id = address;
	page->first = first;
	top_build(top);
}

static void follow(struct top *top)
{
	const struct top_row *row = top_row(top);

	if (!row)
		return;
	if (row->jump) {
		take_jump(top, row->jump);
	} else if (row->symbol) {
		top_push_function(top, &top_code, row->symbol);
		top_build(top);
	} else if (!top_page(top)->is_in_machine_code) {
		change_half(top);
	} else {
		top_say(top, "This is no jump or call whose target is known.");
	}
}

const struct top_kind top_code = {
	.name = "Code",
	.hints = "n next hot place  Tab other half  Enter follow  c calls  ? help  q back",
	.build = build,
	.draw = draw,
	.bindings =
		(const struct top_binding[]){
			{ .keys = { ']' },
			  .run = go_cooler,
			  .label = "] [",
			  .help = "the next hottest place, or the one before; n is ] until a search" },
			{ .keys = { '[' }, .run = go_hotter },
			{ .keys = { 'n' }, .run = go_on },
			{ .keys = { '\t' },
			  .run = change_half,
			  .label = "Tab",
			  .help = "between source and machine code; * marks the same line" },
			{ .keys = { SCREEN_ENTER },
			  .run = follow,
			  .label = "Enter",
			  .help = "along a jump, or into a call" },
			{ .run = NULL },
		},
};
