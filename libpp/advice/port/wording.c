/* What each kind of site says: its evidence and its remedy. */
#include "libpp/advice/port/idioms.h"
#include "libpp/advice/port/judge.h"

#define say(...) port_format(judge->tree, __VA_ARGS__)

/* Such as "x86_64 and ppc64le". */
static const char *cpus_of(const struct port_judge *judge, unsigned int builds)
{
	const char *list = "";

	for (size_t i = 0; i < PORT_CPUS; i++)
		if (builds & judge->from & port_cpus[i].builds)
			list = say("%s%s%s", list, *list ? " and " : "", port_cpus[i].name);
	return list;
}

static const char *subject_of(const struct port_judge *judge, const struct port_site *site)
{
	if (site->place.file->named || !site->function)
		return basename(site->place.file->path);
	return say("%s()", site->function->name->text);
}

static const char *name_place(const struct port_judge *judge, const struct port_site *site)
{
	return say("%s:%u", basename(site->place.file->path), site->place.line);
}

static const char *quote(const struct port_judge *judge, const struct port_branch *branch)
{
	if (strcmp(branch->directive, "#else") || branch == branch->conditional->branches)
		return say("`%s`", branch->directive);
	return say("The #else of `%s`", branch->conditional->branches->directive);
}

static const char *evidence_of_generic_path(const struct port_judge *judge,
					    const struct port_site *site)
{
	const char *place = name_place(judge, site);
	const struct port_function *twin = site->twin;

	if (twin)
		return say("%s() at %s is a version for %s. There is none for %s, which runs the "
			   "generic one.",
			   twin->name->text, place,
			   cpus_of(judge, twin->file->named ?: twin->branch->builds),
			   judge->to->name);
	return say("%s at %s has special code for %s. There is none for %s, which takes the "
		   "generic branch.",
		   quote(judge, site->branch), place, cpus_of(judge, site->branch->builds),
		   judge->to->name);
}

static const char *evidence_of_conditional(const struct port_judge *judge,
					   const struct port_site *site)
{
	const char *to = judge->to->name;
	const char *with = "", *fate;

	if (!(site->branch->builds & judge->from))
		return say("%s leads to an #error on %s, which would fail to build.",
			   quote(judge, site->branch), to);
	if (site->first_mark && site->first_mark->kind == PORT_MARK_INLINE_ASSEMBLY)
		with = say(", with inline assembly (%s)", site->first_mark->name->text);
	else if (site->first_mark && site->mark_count)
		with = say(", with intrinsics such as %s", site->first_mark->name->text);
	if (site->missing)
		fate = say("would fail to build, as it still calls %s()", site->missing->text);
	else if (site->fate == PORT_FAILS)
		fate = "would fail to build in the branch that it gets";
	else if (site->fate == PORT_TAKES_GENERIC)
		fate = "would take the generic branch";
	else if (site->branch->conditional->function)
		fate = "would skip it and run the generic code around it";
	else
		fate = "would leave it out and keep only the generic code";
	return say("%s%s has code for %s%s. There is no branch for %s, which %s.",
		   quote(judge, site->branch),
		   site->weight ? say(" at %s", name_place(judge, site)) : "",
		   cpus_of(judge, site->branch->builds), with, to, fate);
}

/* For code that no test of the architecture guards. */
static const char *fate_of_unguarded(const struct port_judge *judge, const struct port_site *site)
{
	const char *to = judge->to->name;

	if (site->fate == PORT_GOES_WITHOUT)
		return say("%s leaves it out on %s, and no file there takes its place.",
			   quote(judge, site->branch), to);
	if (site->fate == PORT_FAILS_IF_ON)
		return say("%s guards it but does not test the architecture, so %s would fail "
			   "to build where that holds.",
			   quote(judge, site->branch), to);
	if (site->place.file->named || site->kind == PORT_SITE_ASSEMBLY_FILE)
		return say("It has no twin for %s, which would fail to build unless the build "
			   "leaves the file out.",
			   to);
	return say("No conditional keeps it from %s, which would fail to build.", to);
}

static const char *evidence_of_intrinsics(const struct port_judge *judge,
					  const struct port_site *site)
{
	const struct port_mark *mark = site->first_mark;
	const char *more = "";

	if (site->mark_count > 1)
		more = say(", and has %zu calls of intrinsics in all", site->mark_count);
	return say("%s %s %s, which only %s has%s. %s", subject_of(judge, site),
		   mark->kind == PORT_MARK_HEADER ? "includes" : "uses", mark->name->text,
		   cpus_of(judge, mark->builds), more, fate_of_unguarded(judge, site));
}

static const char *evidence_of_inline_assembly(const struct port_judge *judge,
					       const struct port_site *site)
{
	const struct port_mark *mark = site->first_mark;

	if (!mark->builds)
		return say("%s has inline assembly (%s) under no test of the architecture. Unless "
			   "%s has the same instructions, it would fail to build.",
			   subject_of(judge, site), mark->name->text, judge->to->name);
	return say("%s has inline assembly for %s (%s). %s", subject_of(judge, site),
		   cpus_of(judge, mark->builds), mark->name->text, fate_of_unguarded(judge, site));
}

static const char *evidence_of_assembly_file(const struct port_judge *judge,
					     const struct port_site *site)
{
	unsigned int builds = site->place.file->named ?: site->first_mark->builds;

	return say("This file is assembly for %s. %s",
		   cpus_of(judge, builds & judge->from ?: judge->from),
		   fate_of_unguarded(judge, site));
}

static const char *evidence_of_char(const struct port_judge *judge, const struct port_site *site)
{
	return say("A plain char (%s) is compared with a negative value. On %s char is unsigned, "
		   "so the test always gives the same answer.",
		   site->first_mark->name->text, judge->to->name);
}

static const char *evidence_of_page(const struct port_judge *judge, const struct port_site *site)
{
	return say("%s takes a page to be %u bytes. On %s it is %s.", site->first_mark->name->text,
		   site->first_mark->bytes, judge->to->name, judge->to->pages);
}

static const char *evidence_of_line(const struct port_judge *judge, const struct port_site *site)
{
	const struct port_mark *mark = site->first_mark;

	return say(mark->kind == PORT_MARK_ALIGNMENT ?
			   "%s(%u) seems to stand for a cache line. On %s that is %s." :
			   "%s takes a cache line to be %u bytes. On %s it is %s.",
		   mark->name->text, mark->bytes, judge->to->name, judge->to->lines);
}

static const char *evidence_of_long_double(const struct port_judge *judge,
					   const struct port_site *site)
{
	return say("%s uses long double. On %s that is %s.", subject_of(judge, site),
		   judge->to->name, judge->to->long_double);
}

static const char *list_equivalents(const struct port_judge *judge, const struct port_site *site)
{
	const char *list = "";
	bool is_wide = false;

	for (size_t i = 0; i < PORT_EXAMPLES && site->examples[i]; i++) {
		const char *name = site->examples[i]->text;

		list = say("%s%s%s for %s", list, i ? "; " : "", port_equivalent(name, judge->to),
			   name);
		is_wide |= port_intrinsic_is_wide(name);
	}
	if (!*list)
		return list;
	return say(" The usual equivalents%s: %s.", is_wide ? ", 128 bits at a time" : "", list);
}

static bool has_vectors(const struct port_site *site)
{
	const struct port_mark *mark = site->first_mark;

	if (!mark || mark->kind == PORT_MARK_INLINE_ASSEMBLY)
		return false;
	return mark->kind != PORT_MARK_INTRINSIC || !strncmp(mark->name->text, "_mm", 3) ||
	       *mark->name->text == 'v';
}

static const char *remedy_of_code(const struct port_judge *judge, const struct port_site *site)
{
	const struct port_cpu *to = judge->to;
	const char *vectors = has_vectors(site) ? say(", with %s", to->vectors) : "";
	const char *first;

	if (site->kind != PORT_SITE_CONDITIONAL && site->place.file->named)
		first = say("Write a twin for %s%s, or a generic version.", to->name, vectors);
	else if (site->kind != PORT_SITE_CONDITIONAL)
		first = say("Put it under a conditional, with a generic branch and one for %s%s.",
			    to->condition, vectors);
	else if (site->fate == PORT_FAILS)
		first = say("Add a generic branch, or one for %s%s.", to->condition, vectors);
	else
		first = say("If its speed matters, add a branch for %s%s.", to->condition, vectors);
	if (has_vectors(site) && to->shortcut && site->first_mark->builds == PORT_X86)
		return say("%s%s %s", first, list_equivalents(judge, site), to->shortcut);
	return say("%s%s", first, list_equivalents(judge, site));
}

static const char *remedy_of_generic_path(const struct port_judge *judge,
					  const struct port_site *site)
{
	return say("Add a %s for %s, and measure it: the compiler may have done as well. For "
		   "vectors it has %s.%s",
		   site->twin ? "version" : "branch", judge->to->condition, judge->to->vectors,
		   list_equivalents(judge, site));
}

typedef const char *sentences_fn(const struct port_judge *judge, const struct port_site *site);

static const struct {
	sentences_fn *evidence;
	sentences_fn *make_remedy;
	const char *remedy; /* if it is always the same */
} wordings[] = {
	[PORT_SITE_ASSEMBLY_FILE] = { .evidence = evidence_of_assembly_file,
				      .remedy =
					      "Write it in C, or write a twin for the target, and "
					      "have the build choose." },
	[PORT_SITE_INLINE_ASSEMBLY] = { .evidence = evidence_of_inline_assembly,
					.make_remedy = remedy_of_code },
	[PORT_SITE_INTRINSICS] = { .evidence = evidence_of_intrinsics,
				   .make_remedy = remedy_of_code },
	[PORT_SITE_CONDITIONAL] = { .evidence = evidence_of_conditional,
				    .make_remedy = remedy_of_code },
	[PORT_SITE_CHAR] = { .evidence = evidence_of_char,
			     .remedy = "Make it a signed char, or an int if it holds EOF. "
				       "-fsigned-char does so for a whole build." },
	[PORT_SITE_PAGE] = { .evidence = evidence_of_page,
			     .remedy = "Ask sysconf(_SC_PAGESIZE) at run time." },
	[PORT_SITE_CACHE_LINE] = { .evidence = evidence_of_line,
				   .remedy = "Pad and align to 128 bytes there, or ask "
					     "sysconf(_SC_LEVEL1_DCACHE_LINESIZE)." },
	[PORT_SITE_LONG_DOUBLE] = { .evidence = evidence_of_long_double,
				    .remedy =
					    "Use double where it is precise enough. Check results "
					    "and stored values that depend on the format." },
	[PORT_SITE_GENERIC_PATH] = { .evidence = evidence_of_generic_path,
				     .make_remedy = remedy_of_generic_path },
};

const char *port_site_evidence(const struct port_judge *judge, const struct port_site *site)
{
	return wordings[site->kind].evidence(judge, site);
}

const char *port_site_remedy(const struct port_judge *judge, const struct port_site *site)
{
	return wordings[site->kind].remedy ?: wordings[site->kind].make_remedy(judge, site);
}
