/* The rules about the heap. What is at stake is bytes, and each finding is one line of the program. */
#include <inttypes.h>

#include "libpp/advice/rules.h"
#include "libutil/text.h"

#define LEAST_LEAK_BYTES (1 << 20)
/* Fewer samples of small blocks may be chance. */
#define LEAST_INTERVALS 4
#define LEAST_CHURN_BLOCKS 1000
#define OWN_ALLOCATOR \
	"the program has an allocator linked in, within whose mappings no leak can be seen; link that as a shared library"

/* Of those of that name, the one with the largest interval; or NULL. */
static const struct pp_column *column_of(const struct pp_adviser *adviser, const char *name)
{
	const struct pp_column *found = NULL;

	vec_for_each(column, &adviser->selection->columns)
		if (pp_event_is_heap(column->event) && !strcmp(column->event->name, name))
			found = column;
	return found;
}

/* With the same event at other intervals, as appended recordings may have. */
static struct pp_count count_in(const struct pp_adviser *adviser, const struct pp_row *row,
				const struct pp_column *column)
{
	const struct pp_column *columns = adviser->selection->columns.items;
	struct pp_count sum = { 0 };

	for (size_t i = 0; i < adviser->selection->columns.count; i++)
		if (columns[i].event->name == column->event->name)
			pp_count_add(&sum, row->counts[i]);
	return sum;
}

/* Likewise. 0 if @column is NULL. */
static uint64_t total_bytes(const struct pp_adviser *adviser, const struct pp_column *column)
{
	uint64_t bytes = 0;

	vec_for_each(each, &adviser->selection->columns)
		if (column && each->event->name == column->event->name)
			bytes += each->total.weight;
	return bytes;
}

static bool is_of_heap(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	return pp_event_is_heap(sample->context->event);
}

static bool is_short_lived(const struct pp_selection *run, const struct pp_sample *sample,
			   void *ctx)
{
	return !strcmp(pp_context_label(run->profile, sample->context, DB_LABEL_LIFETIME),
		       DB_LIFETIME_SHORT);
}

/* What a finding is about. */
struct blocks {
	const struct pp_row *row;
	const struct pp_event *event;
	bool are_short_lived;
};

/* The function that called @wrapper, the blocks' own place, if @sample is one of them; or NULL. */
static const struct pp_symbol *caller_of(const struct pp_adviser *adviser,
					 const struct blocks *blocks,
					 const struct pp_symbol *wrapper,
					 const struct pp_sample *sample)
{
	const struct pp_frame *own;

	if (sample->context->event->name != blocks->event->name ||
	    (blocks->are_short_lived && !is_short_lived(adviser->selection, sample, NULL)))
		return NULL;
	own = pp_stack_own_frame(sample->frame, sample->context->executable);
	if (!own || !own->caller || own->location->symbol != wrapper)
		return NULL;
	return own->caller->location->symbol;
}

/* A wrapper such as xmalloc() says nothing of what the blocks are for. */
static const char *describe_caller(const struct pp_adviser *adviser, const struct blocks *blocks,
				   const struct pp_symbol *wrapper)
{
	AUTO_FREE double *bytes = must_allocate(double, pp_symbol_count(adviser->profile));
	const struct pp_symbol *heaviest = NULL;
	double all = 0;

	vec_for_each(sample, &adviser->selection->samples) {
		const struct pp_symbol *caller = caller_of(adviser, blocks, wrapper, sample);

		if (!caller)
			continue;
		all += sample->count.weight;
		bytes[caller->index] += sample->count.weight;
		if (!heaviest || bytes[caller->index] > bytes[heaviest->index])
			heaviest = caller;
	}
	if (!heaviest || !all)
		return "";
	return pp_format(adviser->profile, " Its heaviest caller is %s, with %.0f%%.",
			 heaviest->name, 100 * bytes[heaviest->index] / all);
}

static bool is_wrapper(const struct pp_symbol *symbol)
{
	return symbol &&
	       text_matches(TEXT_GLOBS("*[aA]lloc*", "*strdup*", "*strndup*"), symbol->name);
}

static void add_finding(struct pp_adviser *adviser, struct blocks blocks, uint64_t whole,
			struct pp_finding finding)
{
	struct pp_finding place = pp_finding_at(blocks.row->sample);

	finding.rule = adviser->rule;
	finding.percent = 100.0 * finding.bytes / whole;
	finding.symbol = place.symbol;
	finding.line = place.line;
	if (finding.percent < pp_adviser_threshold(adviser))
		return;
	if (is_wrapper(finding.symbol))
		finding.evidence = pp_format(adviser->profile, "%s%s", finding.evidence,
					     describe_caller(adviser, &blocks, finding.symbol));
	must_push(&adviser->advice.findings, finding);
}

static bool is_enough_to_leak(struct pp_count count, const struct pp_event *event)
{
	bool is_exact = count.blocks == count.samples;

	return count.weight >= LEAST_LEAK_BYTES &&
	       (is_exact || count.weight >= LEAST_INTERVALS * event->count);
}

/* A JVM keeps its own heap to the end, however little of that its program holds. Direct buffers
 * pass through it too, but are the program's.
 */
static bool is_of_runtime(const struct pp_sample *sample)
{
	const struct pp_frame *frame = sample->frame;

	if (!pp_frame_is_in_jvm(frame))
		return false;
	while (pp_frame_is_in_jvm(frame))
		frame = frame->caller;
	return !frame || !text_matches(TEXT_GLOBS("*.Unsafe.*allocateMemory*"),
				       frame->location->symbol->name);
}

/* An allocator that is linked in keeps its mappings, and what is freed within them goes unseen. */
static bool is_of_own_allocator(const struct pp_sample *sample)
{
	const char *const *mappers = TEXT_GLOBS("*je_pages_map*", "*je_extent_alloc_mmap*",
						"_mi_os_alloc*", "*TCMalloc_SystemAlloc*");

	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller)
		if (text_matches(mappers, frame->location->symbol->mangled))
			return true;
	return false;
}

void pp_check_leaks(struct pp_adviser *adviser)
{
	const struct pp_column *allocated = column_of(adviser, DB_EVENT_HEAP_ALLOCATED);
	const struct pp_column *live = column_of(adviser, DB_EVENT_HEAP_LIVE);
	const struct pp_column *peak = column_of(adviser, DB_EVENT_HEAP_PEAK);
	AUTO_ROWS struct pp_row *root = NULL;

	if (!live)
		return;
	root = pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS("own-place") },
					    .accepts = is_of_heap });
	vec_for_each(row, &root->rows) {
		struct pp_count count = count_in(adviser, *row, live);
		struct pp_finding finding = {
			.bytes = count.weight,
			.remedy =
				"Free the blocks, or drop what still refers to them. If they are "
				"meant to last, compare two dumps to see that they do not grow. "
				"The figure sums all processes, and counts a mapping even if it was never touched.",
		};

		if (!is_enough_to_leak(count, live->event) || is_of_runtime((*row)->sample))
			continue;
		if (is_of_own_allocator((*row)->sample)) {
			pp_note(adviser->selection->notes, OWN_ALLOCATOR);
			continue;
		}
		finding.evidence = pp_format(adviser->profile,
					     "%" PRIu64 " bytes in %" PRIu64
					     " blocks from here were still live at the end%s.",
					     count.weight, count.blocks,
					     *adviser->profile->machine.status ?
						     "" :
						     " of the recording, while the program ran on");
		if (allocated)
			finding.evidence = pp_format(
				adviser->profile, "%s That is %.0f%% of what it allocated.",
				finding.evidence,
				pp_share(count, count_in(adviser, *row, allocated)));
		if (!peak)
			finding.evidence = pp_format(
				adviser->profile,
				"%s Without heap-peak, its share is only of what was live.",
				finding.evidence);
		add_finding(adviser, (struct blocks){ .row = *row, .event = live->event },
			    MAX(total_bytes(adviser, live), total_bytes(adviser, peak)), finding);
	}
}

void pp_check_churn(struct pp_adviser *adviser)
{
	const struct pp_column *allocated = column_of(adviser, DB_EVENT_HEAP_ALLOCATED);
	AUTO_ROWS struct pp_row *root = NULL;

	if (!allocated)
		return;
	root = pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS("own-place") },
					    .accepts = is_short_lived });
	vec_for_each(row, &root->rows) {
		struct pp_count count = count_in(adviser, *row, allocated);
		struct pp_finding finding = {
			.bytes = count.weight,
			.remedy = "Allocate once, outside the loop, and use the buffer again; or "
				  "keep small objects on the stack or in a pool.",
		};

		if (count.blocks < LEAST_CHURN_BLOCKS || count.samples < LEAST_INTERVALS)
			continue;
		finding.evidence =
			pp_format(adviser->profile,
				  "%" PRIu64 " blocks from here, of %" PRIu64
				  " bytes on average, were freed within %d ms.",
				  count.blocks, count.weight / count.blocks, DB_LIFETIME_SHORT_MS);
		add_finding(adviser,
			    (struct blocks){ .row = *row,
					     .event = allocated->event,
					     .are_short_lived = true },
			    total_bytes(adviser, allocated), finding);
	}
}
