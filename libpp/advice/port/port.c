/* The rules about porting: from a tree and perhaps a profile to findings. */
#include "libpp/advice/port/port.h"

#include <sys/utsname.h>

#include "libpp/advice/port/hot.h"

/* After a port, the sources of functions with less of the time are not read. */
#define LEAST_FUNCTION_PERCENT 0.1
/* A note says so if this much of the time is in code whose source was not seen. */
#define UNSEEN_PERCENT 5

struct pp_port {
	struct port_tree tree;
	struct port_judge judge;
	struct pp_notes notes;
	struct pp_advice advice;
	const double *threshold;
};

const struct pp_rule pp_port_rules[] = {
	[PORT_SITE_ASSEMBLY_FILE] = { .name = "port-assembly",
				      .title = "An assembly file has no twin for the target",
				      .threshold = 1 },
	[PORT_SITE_INLINE_ASSEMBLY] = { .name = "port-inline-asm",
					.title = "Inline assembly has no branch for the target",
					.threshold = 1 },
	[PORT_SITE_INTRINSICS] = { .name = "port-intrinsics",
				   .title = "Intrinsics have no branch for the target",
				   .threshold = 1 },
	[PORT_SITE_CONDITIONAL] = { .name = "port-conditional",
				    .title = "A conditional has no branch for the target",
				    .threshold = 1 },
	[PORT_SITE_CHAR] = { .name = "port-char",
			     .title = "A plain char is compared with a negative value" },
	[PORT_SITE_PAGE] = { .name = "port-page-size", .title = "The page size is fixed" },
	[PORT_SITE_CACHE_LINE] = { .name = "port-cache-line",
				   .title = "The size of a cache line is fixed" },
	[PORT_SITE_LONG_DOUBLE] = { .name = "port-long-double",
				    .title = "long double differs on the target" },
	{ 0 },
};

static void judge_free(struct port_judge *judge)
{
	vec_free(&judge->sites);
	port_tree_free(judge->tree);
}

static void note_if_edited(const struct port_heat *heat, const struct port_file *file)
{
	const char *path = pp_string(heat->adviser->profile, file->path);
	const struct pp_source *source = map_get(&heat->sources.by_found_path, (uintptr_t)path);

	if (source && source->warning)
		pp_note(heat->adviser->selection->notes, "%s", source->warning);
}

void pp_check_ported(struct pp_adviser *adviser)
{
	const struct pp_profile *profile = adviser->profile;
	struct pp_notes unwanted = { 0 };
	struct port_tree tree = { .notes = &unwanted };
	struct port_judge judge = { .tree = &tree, .to = port_profiled_cpu(profile) };
	struct port_heat heat;

	if (!judge.to || !adviser->clock)
		return;
	judge.from = PORT_NAMED & ~judge.to->builds;
	port_heat_init(&heat, adviser, &judge, LEAST_FUNCTION_PERCENT);
	port_judge_after(&judge);
	port_heat_share(&heat, port_verdict_after);
	vec_for_each(each, &judge.sites) {
		const struct port_site *site = *each;
		struct pp_finding finding = { .symbol = site->symbol };

		if (!site->weight || !pp_adviser_matters(adviser, site->weight))
			continue;
		note_if_edited(&heat, site->hottest.file);
		finding.line.file = pp_string(profile, site->hottest.file->path);
		finding.line.line = site->hottest.line;
		finding.evidence = pp_string(profile, port_site_evidence(&judge, site));
		finding.remedy = pp_string(profile, port_site_remedy(&judge, site));
		pp_adviser_add(adviser, site->weight, finding);
	}
	port_heat_free(&heat);
	judge_free(&judge);
	pp_notes_free(&unwanted);
}

int pp_port_create(struct pp_port **out, const char *target,
		   const struct pp_source_options *sources, struct error *err)
{
	const struct port_cpu *to = port_cpu_named(target);
	struct pp_words folders = { 0 };
	struct pp_port *port;
	int ret = 0;

	if (!to)
		return error_set(err, EINVAL, "--port-to takes x86_64, arm64 or ppc64le, not '%s'",
				 target);
	port = must_allocate(struct pp_port, 1);
	port->tree.notes = &port->notes;
	port->judge = (struct port_judge){ .tree = &port->tree, .to = to };
	pp_lists_split(&folders, sources->search_dirs);
	if (folders.count)
		ret = port_tree_search(&port->tree, folders.items, err);
	if (!ret && folders.count && !port->tree.files.count)
		pp_note(&port->notes, "--search-dirs leads to no C, C++ or assembly source");
	pp_words_free(&folders);
	if (ret)
		pp_port_free(port);
	else
		*out = port;
	return ret;
}

void pp_port_free(struct pp_port *port)
{
	if (!port)
		return;
	judge_free(&port->judge);
	pp_notes_free(&port->notes);
	free(port);
}

const struct pp_notes *pp_port_notes(const struct pp_port *port)
{
	return &port->notes;
}

/* A port is from the architecture that is @here, unless that is unknown or the target. */
static void choose_origin(struct pp_port *port, const struct port_cpu *here)
{
	const struct port_cpu *to = port->judge.to;

	port->judge.from = here && here != to ? here->builds : PORT_NAMED & ~to->builds;
}

static const char *measure_of(const struct port_heat *heat)
{
	return heat->adviser->advice.event ? "events are" : "time is";
}

static void note_unseen(struct pp_port *port, const struct port_heat *heat)
{
	double percent = 100 * heat->unseen / heat->adviser->total;

	if (!(percent >= UNSEEN_PERCENT))
		return;
	if (heat->missing)
		pp_note(&port->notes,
			"%.0f%% of the %s in code whose source was not found, such as %s. "
			"Say where it is with --search-dirs and --base-dirs.",
			percent, measure_of(heat), heat->missing);
	else
		pp_note(&port->notes,
			"%.0f%% of the %s in code without source lines, which was not "
			"checked. Build it with -g.",
			percent, measure_of(heat));
}

static void note_unread(struct pp_port *port, const struct port_heat *heat)
{
	double percent = 100 * heat->unread / heat->adviser->total;

	if (percent >= UNSEEN_PERCENT)
		pp_note(&port->notes,
			"%.0f%% of the %s in sources that were not checked, such as %s. Only C, C++ "
			"and assembly are scanned, and not Fortran or other languages.",
			percent, measure_of(heat), heat->unread_path);
}

static void weigh_sites(struct pp_port *port, const struct pp_adviser *adviser)
{
	const struct port_cpu *here = port_profiled_cpu(adviser->profile);
	struct port_heat heat;

	choose_origin(port, here);
	if (!here || here == port->judge.to || !adviser->clock ||
	    pp_event_is_heap(adviser->clock)) {
		if (here == port->judge.to)
			pp_note(&port->notes,
				"the profile is already of %s, so it ranks nothing. Without "
				"--port-to, opadvise looks for fast paths that were lost.",
				here->name);
		else
			pp_note(&port->notes, "the profile ranks nothing, as it has no CPU time "
					      "on x86_64, arm64 or ppc64le");
		port_judge_before(&port->judge);
		return;
	}
	port_heat_init(&heat, adviser, &port->judge, 0);
	port_judge_before(&port->judge);
	port_heat_share(&heat, port_verdict_before);
	note_unseen(port, &heat);
	note_unread(port, &heat);
	port_heat_free(&heat);
}

static int compare_sites(const void *a, const void *b)
{
	const struct port_site *x = *(struct port_site *const *)a;
	const struct port_site *y = *(struct port_site *const *)b;

	if (x->weight != y->weight)
		return COMPARE(y->weight, x->weight);
	if ((x->fate == PORT_FAILS) != (y->fate == PORT_FAILS))
		return x->fate == PORT_FAILS ? -1 : 1;
	if (x->kind != y->kind)
		return COMPARE(x->kind, y->kind);
	if (x->place.file != y->place.file)
		return strcmp(x->place.file->path, y->place.file->path);
	return COMPARE(x->place.line, y->place.line);
}

static bool is_listed(const struct pp_port *port, const struct port_site *site, double percent)
{
	/* What rests on the project's macros needs an intrinsic, an instruction or samples to bear it out. */
	if (site->kind == PORT_SITE_CONDITIONAL && !site->first_mark) {
		const struct port_conditional *conditional = site->branch->conditional;

		if (!conditional->is_direct && (conditional->is_hearsay || !percent))
			return false;
	}
	if (port->threshold && percent < *port->threshold)
		return false;
	if (site->place.file->is_searched && !site->is_minor)
		return true;
	return percent && (port->threshold || percent >= pp_port_rules[site->kind].threshold);
}

/* Where it is hottest; but in a function with intrinsics or assembly, a line that has some. */
static struct port_place place_of(const struct port_site *site)
{
	struct port_place hottest = site->hottest;
	size_t count;

	if (!site->weight)
		return site->place;
	if (site->kind == PORT_SITE_CONDITIONAL || !site->mark_count || !site->function ||
	    site->function != port_function_at(hottest))
		return hottest;
	count = port_marks_up_to(hottest);
	return count && hottest.file->marks.items[count - 1].line == hottest.line ? hottest :
										    site->place;
}

/* @total is the weight of 100 percent. */
static void list_sites(struct pp_port *port, double total)
{
	const struct pp_event *event = port->advice.event;

	vec_sort(&port->judge.sites, compare_sites);
	vec_for_each(each, &port->judge.sites) {
		const struct port_site *site = *each;
		struct port_place place = place_of(site);
		double share = site->weight ? site->weight / total : 0;
		struct pp_finding finding = {
			.rule = &pp_port_rules[site->kind],
			.percent = 100 * share,
			.seconds = port->advice.seconds * share,
			.events = event ? site->weight * pp_event_scale(event) : 0,
			.symbol = site->symbol,
			.line = { .file = place.file->path, .line = place.line },
		};

		if (!is_listed(port, site, finding.percent))
			continue;

		finding.evidence = port_site_evidence(&port->judge, site);
		finding.remedy = port_site_remedy(&port->judge, site);
		must_push(&port->advice.findings, finding);
	}
}

static void check_profile(struct pp_adviser *adviser)
{
	struct pp_port *port = adviser->options->ctx;

	port->advice.seconds = adviser->advice.seconds;
	port->advice.event = adviser->advice.event;
	weigh_sites(port, adviser);
	list_sites(port, adviser->total);
}

struct pp_advice pp_port_advise(struct pp_port *port, const struct pp_selection *selection,
				struct pp_advice_options options)
{
	struct utsname machine;
	struct pp_advice flaws;

	port->threshold = options.threshold;
	if (!selection) {
		choose_origin(port, uname(&machine) ? NULL : port_cpu_named(machine.machine));
		port_judge_before(&port->judge);
		list_sites(port, 0);
		return port->advice;
	}
	options.instead = check_profile;
	options.ctx = port;
	flaws = pp_advise(selection, &options);
	vec_for_each(flaw, &flaws.findings)
		must_push(&port->advice.findings, *flaw);
	pp_advice_free(&flaws);
	for (size_t i = 0; i < pp_notes_count(&port->notes); i++)
		pp_note(selection->notes, "%s", pp_notes_at(&port->notes, i));
	return port->advice;
}
