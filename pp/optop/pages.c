/* The stack of pages, and the selection that they are drawn from. */
#include <stdarg.h>

#include "libpp/profile/function.h"
#include "libpp/profile/turnover.h"
#include "pp/optop/top.h"

/* In the midst of a rotation, a session may have no writer for a moment. */
#define ROTATION_US 200000

struct top_row *top_row(const struct top *top)
{
	struct top_page *page = top_page(top);

	return page->cursor < page->rows.count ? &page->rows.items[page->cursor] : NULL;
}

struct top_page *top_push(struct top *top, const struct top_kind *kind)
{
	must_push(&top->pages,
		  (struct top_page){ .kind = kind, .conditions = top->filter->where.count });
	return top_page(top);
}

void top_push_function(struct top *top, const struct top_kind *kind, const struct pp_symbol *symbol)
{
	top_push(top, kind)->function = (struct top_function){
		.image = must(strdup(symbol->image->name)),
		.name = must(strdup(symbol->name)),
		.title = must(strdup(pp_function_title(top->feed.profile, symbol))),
		.is_inlined = symbol->inlined,
	};
}

static void empty_page(struct top_page *page)
{
	top_rows_free(&page->rows);
	top_rows_free(&page->beside);
	free(page->title);
	page->title = NULL;
}

void top_remove(struct top *top, size_t index)
{
	struct top_page *page = &top->pages.items[index];

	empty_page(page);
	free(page->function.image);
	free(page->function.name);
	free(page->function.title);
	map_free(&page->folds);
	top->pages.count--;
	memmove(page, page + 1, (top->pages.count - index) * sizeof(*page));
	while (top->pages.count && top->filter->where.count > top_page(top)->conditions) {
		top_forget(top);
		free(top->filter->where.items[--top->filter->where.count].glob);
	}
}

void top_pop(struct top *top)
{
	top_remove(top, top->pages.count - 1);
}

void top_forget(struct top *top)
{
	vec_for_each(page, &top->pages)
		empty_page(page);
	pp_selection_free(top->selection);
	top->selection = NULL;
}

bool top_is_live(const struct top *top)
{
	return !top->has_ended && top->feed.follower;
}

/* What is live on the heap is no flow, so its growth within the window would mislead. */
static bool shows_level(const struct top *top)
{
	vec_for_each(item, &top->feed.profile->events) {
		const struct pp_event *event = *item;

		if (!top->event || !strcmp(event->label, top->event))
			return event->flags & DB_EVENT_LEVEL;
	}
	return false;
}

bool top_shows_window(const struct top *top)
{
	return top_is_live(top) && !top->shows_all && feed_has_window(&top->feed) &&
	       !shows_level(top);
}

struct pp_needs top_shown_needs(const struct top *top)
{
	struct pp_needs needs = { 0 };

	pp_keys_add_needs(&top_page(top)->keys, &needs);
	if (pp_event_is_waits(top->selection->columns.items[top->column].event))
		pp_needs_add_label(&needs, "wait");
	return needs;
}

static void explain_absence(struct top *top, bool has_samples)
{
	struct error *absence = &top->absence;

	if (has_samples && top->pages.count == 1)
		return;
	if (has_samples) {
		error_format(absence, 0, "no samples meet the conditions");
		error_remedy(absence, "The key q goes back.");
	} else if (top_shows_window(top) && top->feed.profile->samples.count) {
		error_format(absence, 0, "nothing was sampled in the last %.1f s",
			     feed_seconds(&top->feed, true));
		error_remedy(absence, "The key a shows everything since the start.");
	} else if (top_is_live(top)) {
		error_format(absence, 0, "waiting for samples");
		error_remedy(
			absence,
			"A program that is asleep gives none, unless it is recorded with --off-cpu.");
	} else {
		error_format(absence, 0, "nothing was sampled");
		error_remedy(absence,
			     "Give the program more work, or sample more often with --frequency.");
	}
}

/* Without a choice, it is the event that stands for CPU time. False if it has no samples. */
static bool choose_column(struct top *top)
{
	const struct pp_selection *selection = top->selection;
	const struct pp_column *chosen = pp_selection_clock(selection) ?: selection->columns.items;

	vec_for_each(column, &selection->columns)
		if (top->event && !strcmp(column->event->label, top->event))
			chosen = column;
	top->column = chosen - selection->columns.items;
	return !top->event || !strcmp(chosen->event->label, top->event);
}

static void select_samples(struct top *top)
{
	const struct pp_profile *profile = top->feed.profile;
	const struct pp_samples *samples =
		top_shows_window(top) ? &top->feed.recent : &profile->samples;
	int ret =
		pp_selection_create(&top->selection, profile, samples, top->filter, &top->absence);

	if (ret == -ENODATA || !samples->count)
		explain_absence(top, samples->count);
	if (!top->selection || choose_column(top))
		return;
	top_forget(top);
	error_format(&top->absence, 0, "there are no samples of %s here", top->event);
	error_remedy(&top->absence, "The key e chooses another event.");
}

void top_place(struct top_page *page, size_t row)
{
	if (!page->rows.count)
		return;
	page->cursor = MIN(row, page->rows.count - 1);
	page->cursor_id = page->rows.items[page->cursor].id;
	page->is_placed = true;
}

static void find_cursor(struct top_page *page)
{
	vec_for_each(row, &page->rows) {
		if (page->is_placed && row->id == page->cursor_id) {
			page->cursor = row - page->rows.items;
			return;
		}
	}
	if (page->rows.count)
		page->cursor = MIN(page->cursor, page->rows.count - 1);
}

/* Addresses are read as a pause begins, so that opening a row does not move its figures on. */
static bool needs_only_functions(const struct top *top)
{
	const struct top_page *page = top_page(top);

	if (top->is_paused || !top_is_live(top))
		return false;
	return top->pages.count == 1 || page->kind->needs_no_samples;
}

/* The whole is what a report would show now, and not what a newer recording has replaced. */
static bool has_outdated_whole(const struct top *top)
{
	if (!top->feed.follower || top->selection || top_shows_window(top))
		return false;
	if (top->feed.has_read_on && (top->has_ended || shows_level(top)))
		return true;
	return !top->is_paused && pp_turnover_count(top->feed.profile).gone;
}

void top_build(struct top *top)
{
	const struct feed_extent wanted = { .only_functions = needs_only_functions(top),
					    .only_written = top_shows_window(top) };
	struct top_page *page = top_page(top);
	int ret = 0;

	if (!feed_covers(&top->feed, wanted)) {
		top_forget(top);
		ret = feed_widen(&top->feed, wanted, &top->absence);
	} else if (has_outdated_whole(top)) {
		ret = feed_open(&top->feed, true, &top->absence);
	}
	if (!ret && !top->selection)
		select_samples(top);
	empty_page(page);
	if (top->selection || page->kind->needs_no_samples)
		page->kind->build(top, page);
	find_cursor(page);
}

static bool has_own_recording(const struct top *top)
{
	return top->recorder && !top->recorder->is_delegated;
}

static bool is_written_by_another(const struct top *top)
{
	if (pp_follower_is_written(top->feed.follower))
		return true;
	if (top->has_ended)
		return false;
	usleep(ROTATION_US);
	return pp_follower_is_written(top->feed.follower);
}

int top_refresh(struct top *top, struct error *err)
{
	struct feed *feed = &top->feed;
	bool is_recording;
	struct error ignored;
	int ret;

	if (has_own_recording(top))
		is_recording = recorder_is_running(top->recorder);
	else
		is_recording = is_written_by_another(top);
	/* Someone may yet begin another recording there. */
	if (top->has_ended && !is_recording && !pp_turnover_count(feed->profile).added) {
		feed->read_at = clock_ns(CLOCK_MONOTONIC);
		return 0;
	}
	top_forget(top);
	if (top->has_ended) {
		top_say(top, "This is a newer recording.");
		ret = feed_start_afresh(feed, err);
	} else {
		ret = feed_read(feed, err);
	}
	top->has_ended = !is_recording;
	if (top->has_ended)
		feed_stop_clock(feed);
	if (!ret && top_shows_window(top))
		feed_shed_past(feed);
	/* A recorder names some code only as it ends, so the whole is loaded as a report would. */
	if (!ret && top->has_ended && has_own_recording(top))
		feed_open(feed, false, &ignored);
	return ret;
}

void top_say(struct top *top, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(top->message, sizeof(top->message), format, args);
	va_end(args);
}

void top_say_error(struct top *top, const struct error *err)
{
	top_say(top, "%s. %s", err->text, err->remedy);
}

void top_free(struct top *top)
{
	top_forget(top);
	while (top->pages.count)
		top_pop(top);
	vec_free(&top->pages);
	feed_close(&top->feed);
	free(top->event);
}
