/* The browser: a stack of pages, each of which draws one query as rows. */
#ifndef PP_OPTOP_TOP_H
#define PP_OPTOP_TOP_H

#include "libpp/profile/source.h"
#include "libpp/query/tree.h"
#include "pp/optop/feed.h"
#include "pp/optop/recorder.h"
#include "pp/optop/screen.h"

#define TOP_AMOUNT_SIZE 24
#define TOP_INPUT_SIZE 128

struct top_row {
	char *text; /* its own; NULL for the title of its symbol */
	const char *aside; /* the profile's, or NULL */
	uint64_t id; /* the same after a refresh */
	struct pp_count self;
	struct pp_count total;
	bool is_heading;
	const struct pp_symbol *symbol; /* the function that it is, or in code calls; or NULL */
	const struct pp_sample *sample; /* in a list: one that has its values of the keys */
	/* In a tree. */
	uint32_t depth;
	bool can_unfold;
	int left; /* and for a flame, its columns */
	int width;
	/* In code. */
	struct sym_line line;
	uint64_t jump; /* the address in this function that it leads to, or 0 */
};

struct top_rows {
	struct top_row *items;
	size_t count;
	size_t capacity;
};

enum top_sort {
	TOP_BY_SELF,
	TOP_BY_TOTAL,
	TOP_BY_NAME,
	TOP_SORTS
};

/* By its names, as the profile may be loaded again. All NULL if there is none. */
struct top_function {
	char *image;
	char *name;
	char *title;
	bool is_inlined;
};

struct top_page {
	const struct top_kind *kind;
	size_t conditions; /* how many of the filter's hold here */
	struct top_rows rows;
	size_t cursor;
	size_t first; /* the row at the top */
	int shift; /* columns scrolled to the right */
	bool is_placed; /* the cursor stays with the row that has cursor_id */
	uint64_t cursor_id;
	char *title;
	char search[TOP_INPUT_SIZE];

	/* Each of these is for some kinds. */
	struct pp_keys keys;
	enum top_sort sort;
	struct top_function function;
	struct map folds; /* by a row's id: what the user has folded or unfolded */
	bool is_inverted;
	uint64_t zoom_id;
	struct top_rows beside; /* the half of the code that the cursor is not in */
	size_t first_beside;
	size_t piece_count; /* as in struct top_listing */
	bool is_in_machine_code;
};

struct top {
	struct feed feed;
	struct recorder *recorder; /* NULL if optop only reads */
	struct pp_filter *filter;
	const struct pp_source_options *sources;
	const char *save_dir;
	uint64_t interval_ns;

	struct pp_selection *selection; /* NULL if it would be empty; then @absence says why */
	struct error absence;
	char *event; /* the label of the chosen one, or NULL */
	size_t column;

	VEC(struct top_page) pages;
	bool is_glance; /* no key has come since the last refresh, so rows off the screen may be absent */
	bool is_paused;
	bool shows_all;
	bool shows_startup;
	bool has_ended; /* it was growing */
	bool is_done;

	char message[sizeof(struct error) + 2]; /* in place of the hints, until the next key */
	/* While a line is being typed. */
	const char *prompt;
	void (*on_input)(struct top *top);
	char input[TOP_INPUT_SIZE];
};

struct top_area {
	int x;
	int y;
	int width;
	int height;
};

struct top_binding {
	int keys[4]; /* a 0 ends them */
	void (*run)(struct top *top);
	const char *label; /* these two are for the help; NULL leaves it out */
	const char *help;
};

struct top_kind {
	const char *name;
	const char *hints;
	/* Fills in the rows and the title. Unless the cursor is placed, it may choose that. */
	void (*build)(struct top *top, struct top_page *page);
	/* NULL draws a table. */
	void (*draw)(struct top *top, struct top_page *page, struct top_area area);
	/* Makes a row of what the search would find among those that are hidden. May be NULL. */
	void (*reveal)(struct top *top, struct top_page *page);
	const struct top_binding *bindings; /* before the common ones; a zeroed row ends them */
	bool needs_no_samples;
	bool has_no_figures;
};

extern const struct top_kind top_list, top_code, top_calls, top_tree, top_flame;
extern const struct top_kind top_key_menu, top_event_menu, top_help, top_notes;
extern const struct top_binding top_common_bindings[];

/* pages.c */

static inline struct top_page *top_page(const struct top *top)
{
	return &top->pages.items[top->pages.count - 1];
}

/* The row under the cursor, or NULL. */
struct top_row *top_row(const struct top *top);
/* A new page, with the filter as it is now. Pointers to pages do not survive it. */
struct top_page *top_push(struct top *top, const struct top_kind *kind);
void top_push_function(struct top *top, const struct top_kind *kind,
		       const struct pp_symbol *symbol);
/* These two drop the conditions that no page has any longer. */
void top_remove(struct top *top, size_t index);
void top_pop(struct top *top);
/* Drops the selection and all rows: before the feed or the filter changes. */
void top_forget(struct top *top);
/* Makes the selection, if it was dropped, and the rows of the page that is shown. */
void top_build(struct top *top);
void top_place(struct top_page *page, size_t row);
/* Reads what is new in a growing profile, and notices its end. */
int top_refresh(struct top *top, struct error *err);
bool top_is_live(const struct top *top);
bool top_shows_window(const struct top *top);
/* The labels that the page shows, which are fewer than the feed keeps. It takes a selection. */
struct pp_needs top_shown_needs(const struct top *top);
void top_say(struct top *top, const char *format, ...) PRINTF_LIKE(2, 3);
void top_say_error(struct top *top, const struct error *err);
void top_free(struct top *top);

/* rows.c */

/* The row lasts until the next is added. */
struct top_row *top_add(struct top_rows *rows, const char *format, ...) PRINTF_LIKE(2, 3);
/* As many headings as @text needs, to fit the screen. */
void top_add_paragraph(struct top_rows *rows, const char *text);
void top_rows_free(struct top_rows *rows);
const char *top_row_text(const struct top *top, const struct top_row *row);
uint64_t top_hash(uint64_t seed, const char *text);
uint64_t top_function_id(const struct top *top, uint64_t seed, const struct pp_symbol *symbol);
/* A row for a function, with @prefix before its name. */
struct top_row *top_add_function(const struct top *top, struct top_rows *rows, const char *prefix,
				 const struct pp_symbol *symbol);
/* What pp_function_of() gives for it; NULL if the profile has no such function. */
const struct pp_symbol *top_find_function(const struct top *top,
					  const struct top_function *function);
/* Adds a heading that says how to get stacks, if there are none. */
bool top_lacks_stacks(const struct top *top, struct top_page *page);
/* Of the chosen event. */
double top_share(const struct top *top, struct pp_count count);
/* In the event's own unit. */
const char *top_amount(char text[TOP_AMOUNT_SIZE], const struct pp_event *event,
		       struct pp_count count);

/* draw.c */

#define TOP_FIGURES_SIZE 64
#define TOP_CURSOR_MARK '>'

/* What is being shown, in one line. The caller frees it. */
char *top_status(const struct top *top);
/* The columns before a row's text, or with no @row their headings. */
const char *top_figures(char text[TOP_FIGURES_SIZE], const struct top *top,
			const struct top_row *row);
/* These two take the first line of @area. */
void top_draw_heading(const struct top *top, struct top_area area, const char *title);
void top_draw_row(const struct top *top, const struct top_row *row, struct top_area area,
		  char mark);
void top_draw_table(const struct top *top, struct top_page *page, struct top_area area,
		    const char *title);
void top_draw(struct top *top);
/* For struct pp_input. */
void top_show_progress(const char *activity);

/* list.c */
bool top_lists_functions(const struct top_page *page);
bool top_lists_waiters(const struct top_page *page);

/* commands.c */
void top_press(struct top *top, int key);
/* The function that the cursor is on or in, or NULL. */
const struct pp_symbol *top_chosen_function(const struct top *top);
void top_open_code(struct top *top);
void top_search_on(struct top *top, int step);

/* narrow.c */

/* For the next page that is pushed. */
void top_keep_only_row(struct top *top);
/* These open a list of the functions in a part of what is shown. */
void top_narrow_to_row(struct top *top);
void top_narrow_by(struct top *top, const char *key_name);

/* tree.c, for the flame graph too. */

struct top_children {
	uint32_t *items;
	size_t count;
	size_t capacity;
};

struct pp_tree top_build_tree(const struct top *top, const struct top_page *page);
/* Those that have the chosen event, the heaviest first. The caller frees the list. */
struct top_children top_children_of(const struct top *top, const struct pp_tree *tree,
				    uint32_t node);
void top_invert(struct top *top);
void top_toggle_startup(struct top *top);
void top_go_to_parent(struct top *top);

/* loop.c */

/* From then on, a signal that would end the program ends these two loops instead. */
void top_catch_signals(void);
/* The signal that did, or 0. */
int top_stop_signal(void);
int top_browse(struct top *top, struct error *err);
/* A table at each interval: @count of them, or if that is 0 until the recording ends. */
int top_print(struct top *top, unsigned int count, struct error *err);

/* save.c. Copies what has been recorded so far to the session @name. */
int top_save(const struct top *top, const char *name, struct error *err);

#endif
