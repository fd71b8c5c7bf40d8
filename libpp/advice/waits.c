/* The rules about waits that hold work up. delays.c says which those are. */
#include <inttypes.h>

#include "libpp/advice/rules.h"
#include "libpp/profile/function.h"
#include "libutil/text.h"

#define SHOWN_CALLERS 3
/* Of the time that was spent waiting for a pipe. */
#define LEAST_PEER_WORK 0.25
#define SHORTEN_WAIT "Shorten what it waits for, or give the thread other work meanwhile."

struct search {
	const struct pp_adviser *adviser;
	enum pp_delay delay;
};

/* The first row that fits counts. */
static const struct site_remedy {
	const char *const *waiters; /* or NULL for any */
	const char *const *calls; /* of the C library; or NULL for any */
	enum db_wait_kind kind; /* or DB_WAIT_UNKNOWN for any */
	bool is_of_interpreter; /* it fits only a call that Python itself made */
	const char *remedy;
	const char *wakers_show; /* or NULL; only waits for locks have wakers */
} site_remedies[] = {
	{ .calls = TEXT_GLOBS("*pthread_cond_*wait*"),
	  .is_of_interpreter = true,
	  .remedy = "This is Python's global lock, which lets one thread run at a time. Use "
		    "processes, as with ProcessPoolExecutor, or a library that releases it." },
	{ .calls = TEXT_GLOBS("*unlink*", "*rename*", "*mkdir*", "*rmdir", "*open*", "*close",
			      "*truncate*", "*stat*", "remove"),
	  .kind = DB_WAIT_DISK,
	  .remedy = "Create, open and delete fewer files, or keep those that need not last on a "
		    "tmpfs." },
	{ .kind = DB_WAIT_DISK,
	  .remedy = "Read and write in larger pieces and in order, ask ahead with posix_fadvise(), "
		    "keep several requests in flight as with io_uring, or use a faster disk." },
	{ .waiters = TEXT_GLOBS("ProcSleep"),
	  .remedy = "These are PostgreSQL's locks on rows and tables. Spread the updates over more "
		    "rows, and commit sooner; log_lock_waits names the queries." },
	{ .waiters = TEXT_GLOBS("LWLockAcquireOrWait"),
	  .remedy = "This is PostgreSQL's wait to write its log. Commit less often, put the log on "
		    "a faster disk, or weigh commit_delay and synchronous_commit." },
	{ .kind = DB_WAIT_SLEEP,
	  .remedy =
		  "Wait for the event itself in place of sleeping and trying again, or sleep less." },
	{ .kind = DB_WAIT_PIPE,
	  .remedy =
		  "Speed up the other end, ask for more at once, or do other work while the answer "
		  "is on its way." },
	{ .kind = DB_WAIT_LOCK, .remedy = SHORTEN_WAIT, .wakers_show = "what ended the waits" },
	{ .remedy = SHORTEN_WAIT },
};

static bool has_delay(const struct pp_selection *run, const struct pp_sample *sample, void *ctx)
{
	const struct search *search = ctx;

	return search->adviser->delays[sample - run->samples.items] == search->delay;
}

/* The levels are by @keys, then by waiter, then by its line. */
static struct pp_row *group_delays(const struct pp_adviser *adviser, enum pp_delay delay,
				   const struct pp_keys *keys)
{
	struct search search = { .adviser = adviser, .delay = delay };

	return pp_group(
		&(struct pp_query){ .selection = adviser->selection,
				    .levels = { keys, PP_KEYS("waiter"), PP_KEYS("own-place") },
				    .accepts = has_delay,
				    .ctx = &search });
}

static double weight_of_waits(const struct pp_adviser *adviser, const struct pp_row *row)
{
	return adviser->ns_per_weight ? row->sums[PP_NOW].count.weight / adviser->ns_per_weight : 0;
}

double pp_delay_weight(const struct pp_adviser *adviser, enum pp_delay delay)
{
	AUTO_ROWS struct pp_row *all = group_delays(adviser, delay, NULL);

	return weight_of_waits(adviser, all);
}

/* Such as "Threads waited 12 times for the disk, for up to 3.000 ms." */
static const char *describe(const struct pp_adviser *adviser, const struct pp_row *row,
			    const struct pp_keys *keys, const char *what)
{
	struct pp_waits waits = row->sums[PP_NOW].waits;

	if (!waits.count || !pp_selection_knows_waits(adviser->selection, keys))
		return pp_format(adviser->profile, "Threads waited %s.", what);
	if (waits.count == 1)
		return pp_format(adviser->profile, "A thread waited once %s, for %.3f ms.", what,
				 (double)waits.longest / NS_PER_MS);
	return pp_format(adviser->profile,
			 "Threads waited %" PRIu64 " times %s, for up to %.3f ms.", waits.count,
			 what, (double)waits.longest / NS_PER_MS);
}

static struct pp_finding at_heaviest_waiter(const struct pp_row *row)
{
	return pp_finding_at_heaviest(pp_row_heaviest(row, PP_NOW), &(double){ 0 });
}

/* @remedy, then how to learn @what from the wakers, which only a privileged recording has. */
static const char *point_to_wakers(const struct pp_adviser *adviser, const char *remedy,
				   const char *what)
{
	if (adviser->profile->wakers.count)
		return pp_format(adviser->profile, "%s `opreport --wakers` shows %s.", remedy,
				 what);
	return pp_format(adviser->profile,
			 "%s To see %s, record as root, with tracefs mounted and outside a PID "
			 "namespace.",
			 remedy, what);
}

/* @what introduces the value of the one key that tells the locks apart. */
static void check_locks(struct pp_adviser *adviser, enum pp_delay delay, const struct pp_keys *keys,
			const char *what)
{
	AUTO_ROWS struct pp_row *root = group_delays(adviser, delay, keys);

	vec_for_each(lock, &root->rows) {
		const char *name = pp_key_text(keys->items[0], adviser->profile, (*lock)->sample);
		double weight = weight_of_waits(adviser, *lock);
		struct pp_finding finding;

		if (!pp_adviser_matters(adviser, weight))
			continue;
		finding = at_heaviest_waiter(*lock);
		finding.evidence = describe(adviser, *lock, keys,
					    pp_format(adviser->profile, "%s %s", what, name));
		finding.remedy = point_to_wakers(
			adviser,
			"Do less while holding it, split it, or give each thread its own data.",
			"who held it");
		pp_adviser_add(adviser, weight, finding);
	}
}

void pp_check_locks(struct pp_adviser *adviser)
{
	check_locks(adviser, PP_DELAY_LOCK, PP_KEYS("object"), "for the lock");
	check_locks(adviser, PP_DELAY_JAVA_LOCK, PP_KEYS("waiter"), "for a lock in");
}

/* Such as " Its usual callers are a < b < c.", or "". */
static const char *describe_callers(const struct pp_adviser *adviser, const struct pp_row *site,
				    enum pp_delay delay)
{
	const struct pp_samples *samples = &adviser->selection->samples;
	const struct pp_location *own = pp_stack_own_location(site->sample);
	const struct pp_sample *heaviest = site->sample;
	const char *text = NULL;
	const struct pp_frame *frame;

	vec_for_each(sample, samples)
		if (adviser->delays[sample - samples->items] == delay &&
		    sample->count.weight > heaviest->count.weight &&
		    pp_stack_own_location(sample) == own)
			heaviest = sample;
	frame = pp_stack_own_frame(heaviest->frame, heaviest->context->executable);
	for (int i = 0; frame && i < SHOWN_CALLERS; i++) {
		const char *name;

		frame = pp_stack_own_frame(frame->caller, heaviest->context->executable);
		if (!frame || !frame->location->symbol->is_named ||
		    !strcmp(frame->location->symbol->name, "_start"))
			break;
		name = frame->location->symbol->name;
		text = text ? pp_format(adviser->profile, "%s < %s", text, name) : name;
	}
	return text ? pp_format(adviser->profile, " Its usual callers are %s.", text) : "";
}

static bool is_work_of_others(const struct pp_selection *run, const struct pp_sample *sample,
			      void *ctx)
{
	const struct pp_context *waiter = ctx;

	return sample->context->event == pp_selection_clock(run)->event &&
	       sample->context->process_name != waiter->process_name;
}

/* The class of such a wait also holds sockets, whose peers are often not profiled. */
static bool is_for_pipe(const struct pp_sample *wait)
{
	if (wait->context->file && text_starts_with(wait->context->file, "pipe:"))
		return true;
	for (const struct pp_frame *frame = wait->frame; frame && frame->location->image->is_kernel;
	     frame = frame->caller)
		if (text_matches(TEXT_GLOBS("*pipe_read*", "*pipe_write*"),
				 frame->location->symbol->name))
			return true;
	return false;
}

/* The waiting ends of a pipeline outweigh its busy stage, so they must lead to it. May be "". */
static const char *describe_peer(const struct pp_adviser *adviser, const struct pp_sample *wait,
				 double waited)
{
	AUTO_ROWS struct pp_row *root = NULL;
	const struct pp_row *busiest;
	double work;

	if (!is_for_pipe(wait) || !pp_selection_clock(adviser->selection))
		return "";
	root = pp_group(&(struct pp_query){ .selection = adviser->selection,
					    .levels = { PP_KEYS("process") },
					    .accepts = is_work_of_others,
					    .ctx = (void *)wait->context });
	busiest = pp_row_heaviest(root, PP_NOW);
	if (!busiest)
		return "";
	work = pp_adviser_weight(adviser, busiest->counts);
	if (work < LEAST_PEER_WORK * waited)
		return "";
	return pp_format(
		adviser->profile, " The other end may be %s, which used %.3f s of CPU time.",
		busiest->sample->context->process_name, work * adviser->ns_per_weight / NS_PER_SEC);
}

static bool is_of_interpreter(const struct pp_frame *frame)
{
	while (frame && frame->location->image->is_system)
		frame = frame->caller;
	return frame && frame->location->image->record.kind == DB_IMAGE_SOURCE;
}

static const char *find_remedy(const struct pp_adviser *adviser, const struct pp_finding *finding,
			       const struct pp_sample *sample)
{
	const struct pp_symbol *call = pp_library_call(sample->frame);
	const char *waiter = finding->symbol ? finding->symbol->mangled : "";
	const struct site_remedy *row = site_remedies;

	while ((row->waiters && !text_matches(row->waiters, waiter)) ||
	       (row->calls && !text_matches(row->calls, call ? call->mangled : "")) ||
	       (row->kind && row->kind != sample->context->wait) ||
	       (row->is_of_interpreter && !is_of_interpreter(sample->frame)))
		row++;
	if (row->wakers_show)
		return point_to_wakers(adviser, row->remedy, row->wakers_show);
	return row->remedy;
}

/* One finding for each function and class of wait. With a NULL @remedy, the kind of wait gives it. */
static void check_waiters(struct pp_adviser *adviser, enum pp_delay delay, const char *what,
			  const char *remedy)
{
	const struct pp_keys *keys = PP_KEYS("waiter,wait");
	AUTO_ROWS struct pp_row *root = group_delays(adviser, delay, keys);

	vec_for_each(waiter, &root->rows) {
		double weight = weight_of_waits(adviser, *waiter);
		const struct pp_symbol *call;
		const struct pp_row *site;
		const char *how = what;
		struct pp_finding finding;

		if (!pp_adviser_matters(adviser, weight))
			continue;
		site = pp_row_heaviest(pp_row_heaviest(*waiter, PP_NOW), PP_NOW);
		call = pp_library_call(site->sample->frame);
		if (call && !pp_function_is_named_by_address(call))
			how = pp_format(adviser->profile, "%s, in %s", what, call->name);
		finding = pp_finding_at(site->sample);
		finding.evidence =
			pp_format(adviser->profile, "%s%s%s", describe(adviser, *waiter, keys, how),
				  describe_callers(adviser, site, delay),
				  describe_peer(adviser, site->sample, weight));
		finding.remedy = remedy ?: find_remedy(adviser, &finding, site->sample);
		pp_adviser_add(adviser, weight, finding);
	}
}

void pp_check_syncs(struct pp_adviser *adviser)
{
	check_waiters(adviser, PP_DELAY_SYNC, "until data was safe on the disk",
		      "Put many changes under one fsync, as in one transaction; sync in another "
		      "thread; or use a disk with a protected write cache.");
}

void pp_check_disk(struct pp_adviser *adviser)
{
	check_waiters(adviser, PP_DELAY_DISK, "for the disk", NULL);
}

void pp_check_wait_sites(struct pp_adviser *adviser)
{
	check_waiters(adviser, PP_DELAY_OTHER, "in the midst of work", NULL);
}
