/* A trace gives a time range exactly, in place of the counters; and its entries, to those who ask. */
#include "libpp/profile/traced.h"

#include <inttypes.h>
#include <math.h>

#include "opscope_markers.h"

/* Of the waits of one stack and context, only the longest can be among the longest of any filter. */
#define WAITS_KEPT_OF_EACH 100
#define FIRST_PRUNED_AT (1 << 16)

struct reading {
	struct pp_part *part;
	uint64_t since; /* these two on the part's clock */
	uint64_t until;
	pp_replay_fn take;
	pp_choose_fn choose;
	void *ctx;
	const struct db_trace_entry *entry;
};

static uint64_t on_parts_clock(const struct pp_part *part, uint64_t time)
{
	return time - MIN(time, part->start);
}

/* Origins are whole counters, and a row of time is a whole slice where there are any. */
static bool may_stand_in(const struct pp_part *part)
{
	const struct pp_needs *needs = &part->profile->needs;

	return !needs->origins && !(pp_needs_time(needs) && part->slice_ns);
}

double pp_traced_first_second(const struct pp_part *part)
{
	uint64_t delay = part->start - MIN(part->start, part->profile->origin);

	return ceil(((double)delay + (double)part->trace_whole_from) / NS_PER_MS) / 1000;
}

void pp_traced_open(struct pp_part *part, bool is_needed)
{
	struct pp_profile *profile = part->profile;
	const struct pp_loader *loader = profile->loader;
	bool is_wanted = is_needed || pp_loader_has_range(loader);
	bool is_trimmed;

	if (!is_wanted && !profile->needs.traced && !profile->input->windows)
		return;
	part->trace = db_trace_open(part->records);
	if (!part->trace && db_part_meta(part->records, DB_META_TRACE))
		pp_note(&profile->notes,
			"the trace of %s is missing: it was not copied, as into a narrowed archive, or the recorder was killed before it wrote any",
			db_part_name(part->records));
	if (!part->trace)
		return;
	profile->has_trace = true;
	part->trace_whole_from = db_trace_whole_from(part->trace);
	is_trimmed = on_parts_clock(part, loader->since) < part->trace_whole_from;
	if (is_trimmed)
		profile->trace_whole_from_second =
			fmax(profile->trace_whole_from_second, pp_traced_first_second(part));
	if (db_trace_is_short(part->trace))
		pp_note(&profile->notes,
			"the end of the trace of %s is missing, with its regions and waits; copy it again",
			db_part_name(part->records));
	else if (is_trimmed)
		pp_note(&profile->notes,
			"the trace keeps only what came after +%.3fs; --trace-size gives it more room",
			pp_traced_first_second(part));
	else if (is_wanted)
		part->reads_trace = may_stand_in(part);
	if (profile->input->windows)
		part->reads_trace = true;
}

/* With @to_end it also visits the entries after the time range. */
static void read_entries(struct reading *reading, db_trace_fn visit, bool to_end)
{
	struct pp_part *part = reading->part;
	uint64_t damage;

	reading->since = on_parts_clock(part, part->profile->loader->since);
	reading->until = on_parts_clock(part, part->profile->loader->until);
	damage = db_trace_read(part->trace, reading->since, to_end ? UINT64_MAX : reading->until,
			       visit, reading);
	if (!damage)
		return;
	part->profile->loader->has_damaged_trace = true;
	pp_note(&part->profile->notes,
		"the trace of %s is damaged: %" PRIu64 " bytes were left out",
		db_part_name(part->records), damage);
}

/* A sample or a waking lies within its moment. */
static uint64_t end_of(const struct db_trace_entry *entry)
{
	bool is_moment = entry->kind == DB_TRACE_SAMPLE || entry->kind == DB_TRACE_WAKING;

	return is_moment ? entry->time + 1 : entry->time;
}

static struct db_counter counter_of(const struct db_trace_entry *entry, enum db_type type,
				    uint64_t count, uint64_t weight)
{
	return (struct db_counter){ .head.type = type,
				    .subject = entry->context,
				    .item = entry->frame,
				    .count = count,
				    .weight = weight };
}

static void take(const struct reading *reading, struct pp_replay_place place, enum db_type type,
		 uint64_t count, uint64_t weight)
{
	const struct db_counter counter = counter_of(reading->entry, type, count, weight);

	reading->take(&counter, place, reading->ctx);
}

/* The sample file counts a wait once in each time slice, and a range must agree with it. */
static uint64_t count_slices(const struct pp_part *part, uint64_t from, uint64_t to)
{
	if (!part->slice_ns)
		return 1;
	return (to - 1) / part->slice_ns - from / part->slice_ns + 1;
}

/* On the part's clock. */
struct piece {
	uint64_t from;
	uint64_t to;
	uint64_t before; /* how long the wait had lasted by then, within the range */
	struct pp_replay_place place;
};

static void replay_piece(const struct reading *reading, struct piece piece)
{
	const struct db_trace_entry *entry = reading->entry;
	uint64_t length = piece.to - piece.from;

	if (entry->kind == DB_TRACE_SAMPLE) {
		take(reading, piece.place, DB_SAMPLE, 1, entry->amount);
	} else if (entry->kind == DB_TRACE_WAIT) {
		take(reading, piece.place, DB_SAMPLE,
		     count_slices(reading->part, piece.from, piece.to), length);
		take(reading, piece.place, DB_WAIT_PEAK, piece.before ? 0 : 1,
		     piece.before + length);
	} else if (entry->kind == DB_TRACE_WAKING && entry->frame) {
		take(reading, piece.place, DB_WAKER, entry->time < piece.to ? 1 : 0, length);
	}
}

static void replay_by_ticks(const struct reading *reading, struct piece rest)
{
	while (rest.from < rest.to) {
		uint32_t tick = db_tick_at(rest.from);
		struct piece piece = rest;

		/* A damaged entry may lie past the last tick. */
		if (db_tick_ns(tick + 1) > rest.from)
			piece.to = MIN(rest.to, db_tick_ns(tick + 1));
		piece.place.time = pp_steps_tick_time(reading->part, tick);
		replay_piece(reading, piece);
		rest.before += piece.to - piece.from;
		rest.from = piece.to;
	}
}

/* The part of the entry that lies between those times. @until is on the part's clock. */
static void replay_within(const struct reading *reading, uint64_t since_1970, uint64_t until,
			  uint32_t window)
{
	const struct db_trace_entry *entry = reading->entry;
	const struct pp_part *part = reading->part;
	struct piece piece = { .from = MAX(db_trace_began(entry), on_parts_clock(part, since_1970)),
			       .to = MIN(end_of(entry), until),
			       .place.window = window };

	if (piece.from >= piece.to)
		return;
	/* A wait may have begun in an earlier session. */
	piece.before = MIN(entry->detail, part->start + piece.from - since_1970);
	if (part->has_tick_rows)
		replay_by_ticks(reading, piece);
	else
		replay_piece(reading, piece);
}

static void replay_in_window(const struct pp_window *window, void *ctx)
{
	const struct reading *reading = ctx;

	replay_within(reading, window->start, on_parts_clock(reading->part, window->end),
		      window->label);
}

static void replay(const struct db_trace_entry *entry, void *ctx)
{
	struct reading *reading = ctx;
	const struct pp_part *part = reading->part;
	const struct pp_windows *windows = part->profile->input->windows;
	db_id thread = db_part_get(part->records, context, entry->context)->thread;
	uint32_t tid = db_part_get(part->records, thread, thread)->tid;

	reading->entry = entry;
	if (windows)
		pp_windows_find(windows, pp_window_thread(part->host, part->rank, tid),
				part->start + db_trace_began(entry), part->start + end_of(entry),
				replay_in_window, reading);
	else
		replay_within(reading, part->profile->loader->since, reading->until, 0);
}

void pp_traced_replay(struct pp_part *part, pp_replay_fn take_counter, void *ctx)
{
	read_entries(&(struct reading){ .part = part, .take = take_counter, .ctx = ctx }, replay,
		     false);
}

/* Equal for the pieces of a wait, and for a span that was stored again. */
static int compare_identities(const struct pp_traced *x, const struct pp_traced *y)
{
	if (x->start != y->start)
		return COMPARE(x->start, y->start);
	if (x->kind != y->kind)
		return COMPARE(y->kind, x->kind);
	if (x->kind == DB_TRACE_PROCESS)
		return COMPARE(x->sample.context->pid, y->sample.context->pid);
	if (x->sample.context->tid != y->sample.context->tid)
		return COMPARE(x->sample.context->tid, y->sample.context->tid);
	if (x->kind == DB_TRACE_SAMPLE)
		return COMPARE(x->sample.context->event->index, y->sample.context->event->index);
	return COMPARE(x->detail, y->detail);
}

static int compare_in_time(const void *a, const void *b)
{
	const struct pp_traced *x = a, *y = b;
	int order = compare_identities(x, y);

	if (order)
		return order;
	return COMPARE(y->length, x->length);
}

void pp_traced_finish(struct pp_profile *profile)
{
	struct pp_traced *items = profile->trace.items;
	size_t kept = 0;

	vec_sort(&profile->trace, compare_in_time);
	vec_for_each(entry, &profile->trace)
		if (!kept || entry->kind == DB_TRACE_SAMPLE ||
		    compare_identities(entry, &items[kept - 1]))
			items[kept++] = *entry;
	profile->trace.count = kept;
}

static int compare_by_stack(const void *a, const void *b)
{
	const struct pp_traced *x = a, *y = b;

	if (x->sample.context != y->sample.context)
		return COMPARE(x->sample.context->index, y->sample.context->index);
	if (x->sample.frame != y->sample.frame)
		return COMPARE(x->sample.frame->index, y->sample.frame->index);
	return COMPARE(y->length, x->length);
}

static void prune(struct pp_profile *profile)
{
	struct pp_traced *items = profile->trace.items;
	size_t kept = 0;

	pp_traced_finish(profile);
	vec_sort(&profile->trace, compare_by_stack);
	vec_for_each(entry, &profile->trace) {
		const struct pp_traced *earlier =
			kept >= WAITS_KEPT_OF_EACH ? &items[kept - WAITS_KEPT_OF_EACH] : NULL;

		if (!earlier || earlier->sample.context != entry->sample.context ||
		    earlier->sample.frame != entry->sample.frame)
			items[kept++] = *entry;
	}
	profile->trace.count = kept;
	profile->loader->trace_pruned_at = 2 * kept;
}

/* Of what lasted @length until @end, on the part's clock. */
static uint8_t trimmed_percent(const struct pp_part *part, uint64_t end, uint64_t length)
{
	uint64_t start = end - MIN(end, length), kept_from = MIN(part->trace_whole_from, end);

	return start < kept_from ? lround(100.0 * (kept_from - start) / length) : 0;
}

static struct pp_traced traced_of(const struct pp_part *part, const struct db_trace_entry *entry)
{
	struct pp_traced traced = { .kind = entry->kind, .start = part->start + entry->time };

	if (entry->kind == DB_TRACE_SAMPLE) {
		traced.sample.count =
			(struct pp_count){ .samples = 1, .weight = entry->amount ?: 1 };
	} else if (entry->kind == DB_TRACE_WAIT) {
		traced.length = entry->amount + entry->detail;
	} else {
		traced.length = entry->kind == DB_TRACE_WAKING ? 0 : entry->amount;
		traced.detail = entry->detail;
	}
	if (entry->kind == DB_TRACE_REGION) {
		traced.is_unfinished = entry->detail & DB_TRACE_UNFINISHED;
		traced.detail = MIN(traced.detail & ~DB_TRACE_UNFINISHED, OPSCOPE_MARKER_MAX_DEPTH);
	}
	traced.length = MIN(traced.length, traced.start);
	traced.start -= traced.length;
	if (entry->kind == DB_TRACE_REGION)
		traced.trimmed_percent = trimmed_percent(part, entry->time, traced.length);
	return traced;
}

/* A region that is open at the cut has its whole length only in a later entry. */
static bool outlasts_cut(const struct pp_profile *profile, const struct pp_traced *entry)
{
	if (entry->kind == DB_TRACE_PROCESS)
		return true;
	return entry->kind == DB_TRACE_REGION && entry->start < profile->trace_cut_at &&
	       entry->start + entry->length >= profile->trace_cut_at;
}

/* In the row of time in which it began. */
static struct pp_replay_place place_of(const struct pp_part *part, const struct pp_traced *entry)
{
	struct pp_replay_place place = { 0 };

	if (part->has_tick_rows)
		place.time =
			pp_steps_tick_time(part, db_tick_at(on_parts_clock(part, entry->start)));
	return place;
}

static void keep(const struct db_trace_entry *entry, void *ctx)
{
	const struct reading *reading = ctx;
	struct pp_profile *profile = reading->part->profile;
	const struct pp_needs *needs = &profile->needs;
	const struct db_counter counter = counter_of(entry, DB_SAMPLE, 1, 0);
	struct pp_traced traced = traced_of(reading->part, entry);

	if (!(needs->traced & PP_TRACED(entry->kind)) || end_of(entry) <= reading->since ||
	    traced.start >= profile->loader->until)
		return;
	if (needs->most_traced && profile->trace.count >= needs->most_traced) {
		if (!profile->trace_cut_at && entry->kind != DB_TRACE_PROCESS)
			profile->trace_cut_at = traced.start + traced.length;
		if (!outlasts_cut(profile, &traced))
			return;
	}
	if (!reading->choose(entry->kind, &counter, place_of(reading->part, &traced),
			     &traced.sample, reading->ctx))
		return;
	must_push(&profile->trace, traced);
	if (needs->traced == PP_TRACED(DB_TRACE_WAIT) &&
	    profile->trace.count >= MAX(FIRST_PRUNED_AT, profile->loader->trace_pruned_at))
		prune(profile);
}

void pp_traced_keep(struct pp_part *part, pp_choose_fn choose, void *ctx)
{
	/* Only a wait's last piece has its whole length. */
	bool to_end = part->profile->needs.traced & PP_TRACED(DB_TRACE_WAIT);

	read_entries(&(struct reading){ .part = part, .choose = choose, .ctx = ctx }, keep, to_end);
}
