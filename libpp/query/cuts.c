/* One row for each cause of a cut stack, and the counting of samples by cause and image. */
#include "libpp/query/cuts.h"

#include "libpp/profile/names.h"
#include "libpp/query/generated.h"

/* No recording keeps more frames. */
#define GREATEST_DEPTH "4096"
#define MOST_IMAGES_NAMED 3

static const char *const names[DB_CUT_END] = {
	[DB_CUT_UNKNOWN] = "unknown",
	[DB_CUT_TOO_DEEP] = "too-deep",
	[DB_CUT_FRAME_LIMIT] = "frame-limit",
	[DB_CUT_NO_RULES] = "no-rules",
	[DB_CUT_GENERATED] = "generated",
	[DB_CUT_UNMAPPED] = "unmapped",
	[DB_CUT_NO_COPY] = "no-copy",
	[DB_CUT_KERNEL] = "kernel",
	[DB_CUT_PRECISE] = "precise",
	[DB_CUT_OTHER_STACK] = "other-stack",
	[DB_CUT_EXEC] = "exec",
	[DB_CUT_RUNTIME] = "runtime",
	[DB_CUT_GUEST] = "guest",
	[DB_CUT_ABSENT_PAGE] = "absent-page",
	[DB_CUT_FLAT] = "flat",
	[DB_CUT_NO_REGISTERS] = "no-registers",
};

/* The first that fits holds. The last has no conditions. Only waits are cut for want of registers,
 * and quality.c explains those.
 */
static const struct explanation {
	enum db_cut cause;
	const char *source; /* of the recording, as DB_META_SOURCE; NULL for any */
	const char *depth; /* likewise */
	bool is_of_heap; /* if set, it is for no other stacks */
	const char *text; /* follows "of the stacks" */
	const char *remedy; /* NULL for that of the program's runtime */
	bool names_images;
} explanations[] = {
	{ .cause = DB_CUT_TOO_DEEP,
	  .is_of_heap = true,
	  .text = "are larger than the 128 KB that is copied for a block of the heap",
	  .remedy = "No recording copies more: look for deep recursion or large local arrays." },
	{ .cause = DB_CUT_TOO_DEEP,
	  .source = "module",
	  .text = "are larger than the 256 KB that the module copies",
	  .remedy = "No recording copies more: look for deep recursion or large local arrays." },
	{ .cause = DB_CUT_TOO_DEEP,
	  .source = "perf.data",
	  .text = "are larger than the copy that perf took",
	  .remedy = "Record with `perf record --call-graph dwarf,65528`, or with `operf -g`." },
	{ .cause = DB_CUT_TOO_DEEP,
	  .text = "are larger than the 64 KB that perf events copy",
	  .remedy =
		  "The module copies 256 KB: use `opctl --source=module --callgraph=" GREATEST_DEPTH
		  "`. A larger stack has deep recursion or a large local array." },
	{ .cause = DB_CUT_FRAME_LIMIT,
	  .depth = GREATEST_DEPTH,
	  .text = "have more than " GREATEST_DEPTH " frames",
	  .remedy = "No recording keeps more: look for deep recursion." },
	{ .cause = DB_CUT_FRAME_LIMIT,
	  .text = "have more frames than --callgraph asked for",
	  .remedy = "For their outer callers, record with --callgraph=" GREATEST_DEPTH "." },
	{ .cause = DB_CUT_NO_RULES,
	  .source = "perf.data",
	  .text = "end in code that has no unwind rules, or whose binary the import did not find",
	  .remedy =
		  "Import again with the build that ran at its recorded path. If that was so, build "
		  "it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer.",
	  .names_images = true },
	{ .cause = DB_CUT_NO_RULES,
	  .text = "end in code that has no unwind rules",
	  .remedy = "Build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer, and "
		    "give assembly its .cfi directives.",
	  .names_images = true },
	{ .cause = DB_CUT_GENERATED, .text = "end in generated code that keeps no frame pointer" },
	{ .cause = DB_CUT_UNMAPPED,
	  .text = "lead to an address that is in no known mapping",
	  .remedy = "If records of mappings were lost, record again at a lower --frequency. "
		    "Otherwise that code's unwind rules or frame pointers are wrong.",
	  .names_images = true },
	{ .cause = DB_CUT_NO_COPY,
	  .source = "perf.data",
	  .text = "have only the callers that perf found by frame pointers",
	  .remedy =
		  "Record with `perf record --call-graph dwarf` and all registers, or with `operf -g`." },
	{ .cause = DB_CUT_NO_COPY,
	  .text = "were copied in part or not at all, as when a ring or the collector's queue is "
		  "nearly full",
	  .remedy = "Lower --frequency, or raise --cpu-buffer-size." },
	{ .cause = DB_CUT_KERNEL,
	  .text = "end where the kernel's own unwinder stopped",
	  .remedy = "Raise the sysctl kernel.perf_event_max_stack if they are long. Otherwise that "
		    "code has no unwind rules.",
	  .names_images = true },
	{ .cause = DB_CUT_PRECISE,
	  .text = "were taken too long after their precise sample to be trusted",
	  .remedy = "For callers, sample cycles or instructions, without --data-address and "
		    "without perf's :p." },
	{ .cause = DB_CUT_OTHER_STACK,
	  .text = "go on in memory that was not copied",
	  .remedy =
		  "That code runs on a stack of its own, as after sigaltstack() or in a coroutine. No setting "
		  "copies the other.",
	  .names_images = true },
	{ .cause = DB_CUT_EXEC,
	  .text = "are of a process within exec()",
	  .remedy = "Their callers went with the old program. `opreport --by=parent` shows who "
		    "started it." },
	{ .cause = DB_CUT_RUNTIME,
	  .text = "end where a runtime's own structures were changing, or could not be read",
	  .remedy = "The frames that they have are right. Totals of outer functions may be low "
		    "by this much.",
	  .names_images = true },
	{ .cause = DB_CUT_GUEST,
	  .text = "are of a guest or a hypervisor",
	  .remedy = "For a guest's stacks, record within it." },
	{ .cause = DB_CUT_ABSENT_PAGE,
	  .text = "end at a page of the stack that was not in memory",
	  .remedy = "It is most often the unused part of a large local array, which a recording "
		    "fills once it has met it, or the page of a fault that is being handled. "
		    "Record for longer, and not with an event of page faults.",
	  .names_images = true },
	{ .cause = DB_CUT_FLAT,
	  .text = "are from a recording without stacks",
	  .remedy = "Totals are low by this much. `--where cut!=flat` leaves those samples out." },
	{ .cause = DB_CUT_UNKNOWN,
	  .text = "are cut for a cause that the session does not hold",
	  .remedy = "Record it again with this release to learn the cause.",
	  .names_images = true },
};

/* The samples of one reason that were cut in one image. */
struct tally {
	struct tally_key {
		const struct pp_runtime *runtime; /* NULL unless the remedy depends on it */
		uint32_t cause;
		uint32_t is_of_heap; /* 0 unless the remedy depends on it */
		const struct pp_image *image;
	} key;
	uint64_t samples;
};

struct tallies {
	struct tally *items;
	size_t count;
	size_t capacity;
};

const char *pp_cut_name(enum db_cut cause)
{
	return names[cause];
}

static bool allows(const char *condition, const char *fact)
{
	return !condition || !strcmp(condition, fact);
}

static const struct explanation *explanation_of(const struct pp_machine *machine,
						const struct tally_key *key)
{
	const struct explanation *row = explanations;

	for (; row->cause != DB_CUT_UNKNOWN; row++)
		if (row->cause == key->cause && row->is_of_heap == key->is_of_heap &&
		    allows(row->source, machine->source) &&
		    allows(row->depth, machine->stack_depth))
			break;
	return row;
}

static struct tallies count_cuts(const struct pp_selection *selection)
{
	struct tallies tallies = { 0 };
	struct intern keys = { 0 };

	vec_for_each(sample, &selection->samples) {
		const struct pp_cut *cut = pp_frame_cut(selection->profile, sample->frame);
		struct tally_key key;
		uint32_t index;

		if (!cut || !pp_selection_is_busy(selection, sample->context->event))
			continue;
		key = (struct tally_key){ .cause = cut->cause, .image = cut->image };
		if (cut->cause == DB_CUT_GENERATED)
			key.runtime = sample->context->runtime;
		if (cut->cause == DB_CUT_TOO_DEEP)
			key.is_of_heap = pp_event_is_heap(sample->context->event);
		must(intern_add(&keys, &key, sizeof(key), &index));
		if (index >= tallies.count)
			must_push(&tallies, (struct tally){ .key = key });
		tallies.items[index].samples += sample->count.samples;
	}
	intern_free(&keys);
	return tallies;
}

static bool have_one_reason(const struct tally *a, const struct tally *b)
{
	return a->key.cause == b->key.cause && a->key.is_of_heap == b->key.is_of_heap &&
	       a->key.runtime == b->key.runtime;
}

/* Those of one reason stand together, the largest first. */
static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;

	if (a->key.cause != b->key.cause)
		return COMPARE(a->key.cause, b->key.cause);
	if (a->key.is_of_heap != b->key.is_of_heap)
		return COMPARE(a->key.is_of_heap, b->key.is_of_heap);
	if (a->key.runtime != b->key.runtime)
		return COMPARE((uintptr_t)a->key.runtime, (uintptr_t)b->key.runtime);
	if (a->samples != b->samples)
		return COMPARE(b->samples, a->samples);
	return strcmp(a->key.image->name, b->key.image->name);
}

/* Such as ", in libgmp.so.10 (8.0%), libc.so (1.5%) and others". */
static const char *images_text(const struct pp_profile *profile, const struct tally *tallies,
			       size_t count, double total)
{
	const char *text = ", in";

	if (count == 1 && tallies->key.image == profile->unknown_image)
		return "";
	if (count == 1)
		return pp_format(profile, "%s %s", text, tallies->key.image->short_name);
	for (size_t i = 0; i < MIN(count, MOST_IMAGES_NAMED); i++) {
		const char *joint = i + 1 == count ? " and" : ",";

		text = pp_format(profile, "%s%s %s (%.1f%%)", text, i ? joint : "",
				 tallies[i].key.image->short_name,
				 100 * tallies[i].samples / total);
	}
	return count > MOST_IMAGES_NAMED ? pp_format(profile, "%s and others", text) : text;
}

/* The @count @tallies have one reason. */
static struct pp_cut_reason explain(const struct pp_profile *profile, const struct tally *tallies,
				    size_t count, double total)
{
	const struct explanation *row = explanation_of(&profile->machine, &tallies->key);
	struct pp_cut_reason reason = { .remedy = row->remedy };
	const char *images = row->names_images ? images_text(profile, tallies, count, total) : "";

	for (size_t i = 0; i < count; i++)
		reason.percent += 100 * tallies[i].samples / total;
	reason.text =
		pp_format(profile, "%.1f%% of the stacks %s%s", reason.percent, row->text, images);
	if (!reason.remedy)
		reason.remedy = pp_generated_stacks_remedy(profile, tallies->key.runtime);
	return reason;
}

static int compare_reasons(const void *left, const void *right)
{
	const struct pp_cut_reason *a = left, *b = right;

	if (a->percent != b->percent)
		return COMPARE(b->percent, a->percent);
	return strcmp(a->remedy, b->remedy);
}

struct pp_cut_reasons pp_cuts_explain(const struct pp_selection *selection)
{
	double total = MAX(pp_selection_busy_samples(selection), 1);
	struct tallies tallies = count_cuts(selection);
	struct pp_cut_reasons reasons = { 0 };

	vec_sort(&tallies, compare_tallies);
	for (size_t first = 0, end = 0; first < tallies.count; first = end) {
		while (end < tallies.count &&
		       have_one_reason(&tallies.items[first], &tallies.items[end]))
			end++;
		must_push(&reasons,
			  explain(selection->profile, &tallies.items[first], end - first, total));
	}
	vec_free(&tallies);
	vec_sort(&reasons, compare_reasons);
	return reasons;
}
