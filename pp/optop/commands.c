/* What the keys do that every page has. */
#include "libdb/session.h"
#include "pp/optop/top.h"

#define SHIFT_STEP 8
/* The lines that are not rows. */
#define FRAME_LINES 3

static void move_by(struct top *top, long rows)
{
	struct top_page *page = top_page(top);

	top_place(page, MAX((long)page->cursor + rows, 0));
}

static long page_length(void)
{
	return MAX(screen_height() - FRAME_LINES, 1);
}

#define COMMAND(name, action)             \
	static void name(struct top *top) \
	{                                 \
		action;                   \
	}

static void open_page(struct top *top, const struct top_kind *kind)
{
	if (top_page(top)->kind == kind)
		return;
	top_push(top, kind);
	top_build(top);
}

const struct pp_symbol *top_chosen_function(const struct top *top)
{
	const struct top_page *page = top_page(top);

	if (!top_row(top))
		return NULL;
	return page->kind == &top_code ? top_find_function(top, &page->function) :
					 top_row(top)->symbol;
}

static void open_function(struct top *top, const struct top_kind *kind)
{
	const struct pp_symbol *function = top_chosen_function(top);

	if (!function) {
		top_say(top, "This row is no function.");
		return;
	}
	if (top_lists_waiters(top_page(top)))
		top_keep_only_row(top);
	top_push_function(top, kind, function);
	top_build(top);
}

void top_open_code(struct top *top)
{
	open_function(top, &top_code);
}

static void go_back(struct top *top)
{
	if (top->pages.count == 1)
		return;
	top_pop(top);
	top_build(top);
}

static void go_back_or_quit(struct top *top)
{
	top->is_done = top->pages.count == 1;
	go_back(top);
}

static bool has_text(const struct top *top, const struct top_row *row, const char *text)
{
	return strcasestr(top_row_text(top, row), text) ||
	       (row->aside && strcasestr(row->aside, text));
}

void top_search_on(struct top *top, int step)
{
	struct top_page *page = top_page(top);
	size_t count = page->rows.count, at = page->cursor;

	if (!*page->search) {
		top_say(top, "Press / to search.");
		return;
	}
	for (size_t i = 0; i < count; i++) {
		at = (at + count + step) % count;
		if (has_text(top, &page->rows.items[at], page->search)) {
			top_place(page, at);
			return;
		}
	}
	top_say(top, "No row has '%s'.", page->search);
}

static void search(struct top *top)
{
	struct top_page *page = top_page(top);

	memcpy(page->search, top->input, sizeof(page->search));
	if (page->kind->reveal && *page->search && top->selection)
		page->kind->reveal(top, page);
	if (top_row(top) && has_text(top, top_row(top), page->search))
		top_place(page, page->cursor);
	else if (*page->search)
		top_search_on(top, 1);
}

static void save(struct top *top)
{
	bool is_usual = !strcmp(top->save_dir, DB_LOCAL_DIR);
	struct error err;

	if (top_save(top, top->input, &err))
		top_say_error(top, &err);
	else
		top_say(top, "Saved: opreport %s%s%ssession:%s",
			is_usual ? "" : "--session-dir=", is_usual ? "" : top->save_dir,
			is_usual ? "" : " ", top->input);
}

static void ask(struct top *top, const char *prompt, void (*on_input)(struct top *top))
{
	top->prompt = prompt;
	top->on_input = on_input;
	*top->input = '\0';
}

static void toggle_if_live(struct top *top, bool *flag)
{
	if (!top_is_live(top)) {
		top_say(top, "This profile is not being recorded.");
		return;
	}
	*flag = !*flag;
	top_forget(top);
	top_build(top);
}

COMMAND(go_up, move_by(top, -1))
COMMAND(go_down, move_by(top, 1))
COMMAND(page_up, move_by(top, -page_length()))
COMMAND(page_down, move_by(top, page_length()))
COMMAND(go_to_start, top_place(top_page(top), 0))
COMMAND(go_to_end, top_place(top_page(top), SIZE_MAX))
COMMAND(shift_left, top_page(top)->shift = MAX(top_page(top)->shift - SHIFT_STEP, 0))
COMMAND(shift_right, top_page(top)->shift += SHIFT_STEP)
COMMAND(open_calls, open_function(top, &top_calls))
COMMAND(open_tree, open_page(top, &top_tree))
COMMAND(open_flame, open_page(top, &top_flame))
COMMAND(open_keys, open_page(top, &top_key_menu))
COMMAND(open_events, open_page(top, &top_event_menu))
COMMAND(open_notes, open_page(top, &top_notes))
COMMAND(open_help, open_page(top, &top_help))
COMMAND(narrow_to_process, top_narrow_by(top, "pid"))
COMMAND(narrow_to_thread, top_narrow_by(top, "tid"))
COMMAND(narrow_to_image, top_narrow_by(top, "image"))
COMMAND(narrow_to_container, top_narrow_by(top, DB_LABEL_CONTAINER))
COMMAND(ask_to_search, ask(top, "/", search))
COMMAND(ask_to_save, ask(top, "Save as the session: ", save))
COMMAND(search_down, top_search_on(top, 1))
COMMAND(search_up, top_search_on(top, -1))
COMMAND(toggle_pause, toggle_if_live(top, &top->is_paused))
COMMAND(toggle_all, toggle_if_live(top, &top->shows_all))
COMMAND(redraw, screen_distrust())
COMMAND(quit, top->is_done = true)

const struct top_binding top_common_bindings[] = {
	{ .keys = { SCREEN_UP, 'k' },
	  .run = go_up,
	  .label = "Arrows hjkl",
	  .help = "move; also PgUp, PgDn, Home, End, Ctrl-B, Ctrl-F, g, G" },
	{ .keys = { SCREEN_DOWN, 'j' }, .run = go_down },
	{ .keys = { SCREEN_LEFT, 'h' }, .run = shift_left },
	{ .keys = { SCREEN_RIGHT, 'l' }, .run = shift_right },
	{ .keys = { SCREEN_PAGE_UP, CONTROL('B'), CONTROL('U') }, .run = page_up },
	{ .keys = { SCREEN_PAGE_DOWN, CONTROL('F'), CONTROL('D') }, .run = page_down },
	{ .keys = { SCREEN_HOME, 'g' }, .run = go_to_start },
	{ .keys = { SCREEN_END, 'G' }, .run = go_to_end },
	{ .keys = { SCREEN_ENTER },
	  .run = top_open_code,
	  .label = "Enter",
	  .help = "the function's code" },
	{ .keys = { 'c' }, .run = open_calls, .label = "c", .help = "its callers and callees" },
	{ .keys = { 'p' },
	  .run = narrow_to_process,
	  .label = "p T i C",
	  .help = "narrow everything to its process, thread, image or container" },
	{ .keys = { 'T' }, .run = narrow_to_thread },
	{ .keys = { 'i' }, .run = narrow_to_image },
	{ .keys = { 'C' }, .run = narrow_to_container },
	{ .keys = { 't' }, .run = open_tree, .label = "t", .help = "the call tree" },
	{ .keys = { 'f' }, .run = open_flame, .label = "f", .help = "the flame graph" },
	{ .keys = { 'b' }, .run = open_keys, .label = "b", .help = "group by another key" },
	{ .keys = { 'e' },
	  .run = open_events,
	  .label = "e",
	  .help = "choose the event, or the waits" },
	{ .keys = { '/' },
	  .run = ask_to_search,
	  .label = "/ n N",
	  .help = "search; the next match, or the one before" },
	{ .keys = { 'n' }, .run = search_down },
	{ .keys = { 'N' }, .run = search_up },
	{ .keys = { ' ' },
	  .run = toggle_pause,
	  .label = "Space",
	  .help = "pause the screen, or go on; recording does not stop" },
	{ .keys = { 'a' },
	  .run = toggle_all,
	  .label = "a",
	  .help = "all since the start, or the last few seconds" },
	{ .keys = { 'w' },
	  .run = ask_to_save,
	  .label = "w",
	  .help = "save what has been recorded as a session" },
	{ .keys = { '!' },
	  .run = open_notes,
	  .label = "!",
	  .help = "notes on the profile, and the command's output" },
	{ .keys = { '?' }, .run = open_help },
	{ .keys = { CONTROL('L') }, .run = redraw },
	{ .keys = { 'q' },
	  .run = go_back_or_quit,
	  .label = "q",
	  .help = "go back, and at the top quit; Esc only goes back" },
	{ .keys = { SCREEN_ESCAPE, SCREEN_BACKSPACE }, .run = go_back },
	{ .keys = { 'Q' }, .run = quit, .label = "Q Ctrl-C", .help = "quit" },
	{ .run = NULL },
};

static void type(struct top *top, int key)
{
	size_t length = strlen(top->input);

	if (key == SCREEN_ENTER || key == SCREEN_ESCAPE) {
		top->prompt = NULL;
		if (key == SCREEN_ENTER)
			top->on_input(top);
	} else if (key == SCREEN_BACKSPACE) {
		/* All the bytes of a UTF-8 character. */
		while (length && (top->input[length - 1] & 0xc0) == 0x80)
			length--;
		if (length)
			length--;
		top->input[length] = '\0';
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(top->input)) {
		top->input[length] = (char)key;
		top->input[length + 1] = '\0';
	}
}

static const struct top_binding *find_binding(const struct top_binding *binding, int key)
{
	for (; binding && binding->run; binding++)
		for (const int *known = binding->keys; *known; known++)
			if (*known == key)
				return binding;
	return NULL;
}

void top_press(struct top *top, int key)
{
	const struct top_binding *binding = find_binding(top_page(top)->kind->bindings, key);

	*top->message = '\0';
	if (!binding)
		binding = find_binding(top_common_bindings, key);
	if (top->prompt)
		type(top, key);
	else if (binding)
		binding->run(top);
}
