/* The pages that are choices or text: keys, events, help and notes. */
#include "pp/optop/top.h"

#define FUNCTIONS "function"
#define MENU_HINTS "Enter choose  / find  q back"
#define TEXT_HINTS "Arrows scroll  / find  q back"

static void build_keys(struct top *top, struct top_page *page)
{
	top_add(&page->rows, FUNCTIONS);
	for (const struct pp_key *key = pp_key_table; key->name; key++)
		if (!key->is_internal && strcmp(key->name, "event"))
			top_add(&page->rows, "%s", key->name);
}

/* A number alone says little, and a process is more than its name. */
static const char *with_companions(const char *name)
{
	static const struct {
		const char *name;
		const char *keys;
	} groups[] = {
		{ .name = FUNCTIONS, .keys = "image,symbol" },
		{ .name = "pid", .keys = "pid,process" },
		{ .name = "tid", .keys = "tid,thread" },
		{ .name = "object", .keys = "wait,object" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (!strcmp(groups[i].name, name))
			return groups[i].keys;
	return name;
}

static void replace_menu_by_list(struct top *top, const char *key_names)
{
	uint64_t read_at = top->feed.read_at;
	struct pp_keys keys = { 0 };
	struct error err;
	int ret = pp_keys_parse(&keys, key_names, &err);

	top_forget(top);
	if (!ret)
		ret = feed_provide(&top->feed, &keys, &err);
	if (ret) {
		top_say_error(top, &err);
	} else {
		top_pop(top);
		top_push(top, &top_list)->keys = keys;
	}
	if (top->is_paused && top->feed.read_at != read_at && !top_shows_window(top))
		top_say(top, "This list needed a new reading, so the pause is now at this moment.");
	top_build(top);
}

static void choose_key(struct top *top)
{
	replace_menu_by_list(top, with_companions(top_row(top)->text));
}

const struct top_kind top_key_menu = {
	.name = "Group by",
	.hints = MENU_HINTS,
	.build = build_keys,
	.bindings = (const struct top_binding[]){ { .keys = { SCREEN_ENTER }, .run = choose_key },
						  { .run = NULL } },
	.needs_no_samples = true,
	.has_no_figures = true,
};

static void build_events(struct top *top, struct top_page *page)
{
	bool shows_growth = top_shows_window(top) || top->feed.has_read_on;
	char amount[TOP_AMOUNT_SIZE];

	vec_for_each(item, &top->feed.profile->events) {
		const struct pp_event *event = *item;
		bool is_unknown = event->flags & DB_EVENT_LEVEL && shows_growth;
		struct pp_count count = { 0 };

		if (top->selection)
			count = top->selection->event_counts[event->index];
		top_add(&page->rows, "%-20s %9s  %s", event->label,
			is_unknown ? "" : top_amount(amount, event, count), event->description);
	}
}

static bool is_narrowed_to_waiter(const struct top *top)
{
	const struct pp_filter *filter = top->filter;

	for (size_t i = top->pages.items[0].conditions; i < filter->where.count; i++)
		if (filter->where.items[i].key == pp_key_find("waiter"))
			return true;
	return false;
}

/* These pages tell nothing of another event. The first page is the user's own choice, and stays. */
static void close_pages_of_waits(struct top *top)
{
	while (is_narrowed_to_waiter(top))
		top_pop(top);
	for (size_t i = top->pages.count - 1; i; i--)
		if (top_lists_waiters(&top->pages.items[i]))
			top_remove(top, i);
}

/* Every wait ends in the scheduler, so a list of the waits' own functions would tell nothing. */
static void choose_event(struct top *top)
{
	const struct top_page *beneath = top_page(top) - 1;
	const struct pp_event *event;

	if (!top_row(top))
		return;
	event = top->feed.profile->events.items[top_page(top)->cursor];
	free(top->event);
	top->event = must(strdup(event->label));
	if (pp_event_is_waits(event) && top_lists_functions(beneath)) {
		replace_menu_by_list(top, "wait,object,waiter");
		return;
	}
	top_pop(top);
	if (!pp_event_is_waits(event))
		close_pages_of_waits(top);
	top_forget(top);
	top_build(top);
}

const struct top_kind top_event_menu = {
	.name = "Event",
	.hints = MENU_HINTS,
	.build = build_events,
	.bindings = (const struct top_binding[]){ { .keys = { SCREEN_ENTER }, .run = choose_event },
						  { .run = NULL } },
	.needs_no_samples = true,
	.has_no_figures = true,
};

static void add_bindings(struct top_page *page, const char *heading,
			 const struct top_binding *binding)
{
	top_add(&page->rows, "%s", heading)->is_heading = true;
	for (; binding->run; binding++)
		if (binding->help)
			top_add(&page->rows, "%-11s %s", binding->label, binding->help);
}

static void build_help(struct top *top, struct top_page *page)
{
	static const struct top_kind *const kinds[] = { &top_list, &top_code, &top_tree,
							&top_flame };
	const struct top_kind *current = page[-1].kind;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i] == current)
			add_bindings(page, current->name, current->bindings);
	add_bindings(page, "Everywhere", top_common_bindings);
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (kinds[i] != current)
			add_bindings(page, kinds[i]->name, kinds[i]->bindings);
}

const struct top_kind top_help = {
	.name = "Keys",
	.hints = TEXT_HINTS,
	.build = build_help,
	.needs_no_samples = true,
	.has_no_figures = true,
};

static void build_notes(struct top *top, struct top_page *page)
{
	AUTO_FREE char *log = top->recorder ? recorder_read_log(top->recorder) : NULL;

	if (top->selection)
		pp_selection_note_lookups(top->selection);
	for (size_t i = 0; top->selection && i < pp_notes_count(top->selection->notes); i++) {
		top_add_paragraph(&page->rows, pp_notes_at(top->selection->notes, i));
		top_add(&page->rows, "%s", "");
	}
	if (log && *log)
		top_add_paragraph(&page->rows,
				  "The latest output of the recorder and its command:");
	for (char *rest = log; rest && *rest;)
		top_add(&page->rows, "%s", strsep(&rest, "\n"));
	if (!page->rows.count)
		top_add_paragraph(&page->rows, "There are none.");
}

const struct top_kind top_notes = {
	.name = "Notes",
	.hints = TEXT_HINTS,
	.build = build_notes,
	.needs_no_samples = true,
	.has_no_figures = true,
};
