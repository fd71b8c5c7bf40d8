/* Before a port: the code that depends on one architecture, and has nothing for the target. */
#include "libpp/advice/port/judge.h"

#define DEEPEST 100 /* of includers and callers that are asked */

static struct port_site *judge_branch(struct port_judge *judge, struct port_file *file,
				      struct port_branch *branch);

static struct port_site *judge_place(struct port_judge *judge, struct port_place place)
{
	struct port_site *verdict;

	if (!place.file || judge->depth == DEEPEST)
		return NULL;
	judge->depth++;
	verdict = judge_branch(judge, place.file, port_branch_at(place));
	judge->depth--;
	return verdict;
}

/* The target does not compile a header that only special branches include, so they answer for it. */
static struct port_site *judge_includers(struct port_judge *judge, const struct port_file *file)
{
	struct port_site *all = NULL;

	vec_for_each(includer, &file->includers) {
		struct port_site *verdict = judge_place(judge, *includer);

		if (!verdict && includer->file->named)
			continue;
		if (!verdict)
			return NULL;
		if (!all || all == &judge->served)
			all = verdict;
	}
	return all;
}

static struct port_site *judge_file(struct port_judge *judge, struct port_file *file)
{
	bool has_twin = file->twins->files.count > 1 && file->twins->builds & judge->to->builds;

	if (file->is_judged)
		return file->verdict;
	file->is_judged = true;
	if (file->translated & judge->to->builds || has_twin || file->named == PORT_FOREIGN)
		file->verdict = &judge->served;
	else
		file->verdict = judge_includers(judge, file);
	return file->verdict;
}

/* The outermost branch around @branch that the target cannot compile, or NULL. */
static struct port_branch *guard_of(const struct port_judge *judge, struct port_branch *branch)
{
	struct port_branch *guard = NULL;

	for (; !(branch->builds & judge->to->builds); branch = branch->parent)
		guard = branch;
	return guard;
}

/* What calls a function that only one architecture has decides whether the target misses it. */
static struct port_site *judge_caller(struct port_judge *judge,
				      const struct port_function *function)
{
	struct port_place use;

	if (!function || function->called & judge->to->builds)
		return NULL;
	use = function->special_use.file ? function->special_use : function->name->use;
	/* The twin of a file of dispatchers may well dispatch to nothing. */
	return use.file && !use.file->named ? judge_place(judge, use) : NULL;
}

static void find_fate(const struct port_judge *judge, struct port_site *site)
{
	const struct port_conditional *conditional = site->branch->conditional;
	const struct port_name *wanted = site->branch->wanted;
	unsigned int plain = port_plain_build(judge->to);

	site->fate = PORT_GOES_WITHOUT;
	for (const struct port_branch *branch = conditional->branches; branch;
	     branch = branch->next) {
		if (branch->broken & plain)
			site->fate = PORT_FAILS;
		else if (branch->builds & plain && branch->has_code && site->fate != PORT_FAILS)
			site->fate = PORT_TAKES_GENERIC;
	}
	if (wanted && !(wanted->defined & plain)) {
		site->fate = PORT_FAILS;
		site->missing = wanted;
	}
}

static struct port_site *judge_guard(struct port_judge *judge, struct port_file *file,
				     struct port_branch *guard)
{
	struct port_conditional *conditional = guard->conditional;
	struct port_site *site;

	if (port_conditional_is_served(judge, file, guard))
		return &judge->served;
	if (!guard->has_code && !(conditional->broken & judge->to->builds))
		return NULL;
	if (!conditional->has_generic_code) {
		site = judge_caller(judge, guard->function);
		if (site)
			return site;
	}
	/* A file that is all for one architecture is one finding. */
	if (!conditional->site && file->named)
		conditional->site = file->site;
	if (!conditional->site) {
		site = port_site_add(judge, PORT_SITE_CONDITIONAL,
				     (struct port_place){ .file = file, .line = guard->first });
		site->branch = guard;
		site->function = conditional->function ?: guard->function;
		find_fate(judge, site);
		conditional->site = site;
		file->site = site;
		/* A generic branch before it is taken, unless a macro says otherwise. */
		site->is_minor = !(guard->taken & judge->from);
	}
	return conditional->site;
}

static struct port_site *judge_branch(struct port_judge *judge, struct port_file *file,
				      struct port_branch *branch)
{
	struct port_site *verdict = judge_file(judge, file);
	struct port_branch *guard = guard_of(judge, branch);

	if (verdict || !guard)
		return verdict;
	/* Such as #ifndef __aarch64__, or a third architecture's. */
	if (!port_is_special(guard->builds) || !(guard->builds & judge->from))
		return &judge->served;
	if (!guard->is_judged) {
		guard->is_judged = true;
		guard->verdict = judge_guard(judge, file, guard);
	}
	return guard->verdict;
}

static bool is_operation(const struct port_mark *mark)
{
	return mark->kind != PORT_MARK_TYPE && mark->kind != PORT_MARK_HEADER;
}

static void attach(const struct port_judge *judge, struct port_site *site, struct port_mark *mark)
{
	mark->site = site;
	if (!site->first_mark || (is_operation(mark) && !is_operation(site->first_mark))) {
		site->first_mark = mark;
		if (site->kind == PORT_SITE_INTRINSICS)
			site->place.line = mark->line;
	}
	if (!is_operation(mark))
		return;
	site->mark_count++;
	if (port_mark_is_of_cpu(mark))
		port_site_add_example(judge, site, mark->name);
}

/* The outermost branch around @branch that the target compiles only if a macro is set, or NULL. */
static const struct port_branch *switch_of(const struct port_judge *judge,
					   const struct port_branch *branch)
{
	const struct port_branch *off = NULL;

	for (; branch; branch = branch->parent)
		if (!(branch->taken & judge->to->builds))
			off = branch;
	return off;
}

/* The same for a header that is only ever included under such a branch. */
static const struct port_branch *switch_of_header(const struct port_judge *judge,
						  const struct port_file *file)
{
	const struct port_branch *off = NULL;

	vec_for_each(includer, &file->includers) {
		off = switch_of(judge, port_branch_at(*includer));
		if (!off)
			break;
	}
	return off;
}

static struct port_site *add_site_at(struct port_judge *judge, enum port_site_kind kind,
				     struct port_file *file, const struct port_mark *mark)
{
	struct port_site *site =
		port_site_add(judge, kind, (struct port_place){ .file = file, .line = mark->line });

	site->function = mark->function;
	site->fate = PORT_BUILDS_AS_IS;
	if (port_mark_is_of_cpu(mark)) {
		site->branch = switch_of(judge, mark->branch) ?: file->switched;
		/* A header with instructions that are not recognised may be for any CPU. */
		site->is_minor = !mark->builds && file->is_header;
		site->fate = site->branch ? PORT_FAILS_IF_ON : PORT_FAILS;
	}
	return site;
}

/* For marks that the target would compile. The file's are all seen in order. */
struct open_sites {
	const struct port_function *function;
	struct port_site *of_function[PORT_SITE_GENERIC_PATH];
	struct port_site *of_file[PORT_SITE_GENERIC_PATH];
	bool has_failure;
};

/* A function gets one finding of each kind, and so does a file that is all for one architecture. */
static void gather(struct port_judge *judge, struct port_file *file, struct open_sites *open,
		   enum port_site_kind kind, struct port_mark *mark)
{
	struct port_site **site = &open->of_file[kind];

	if (mark->function && !file->named) {
		if (open->function != mark->function)
			memset(open->of_function, 0, sizeof(open->of_function));
		open->function = mark->function;
		site = &open->of_function[kind];
		open->has_failure |= kind == PORT_SITE_INTRINSICS;
	}
	if (!*site)
		*site = add_site_at(judge, kind, file, mark);
	if (file->named && !(*site)->mark_count)
		(*site)->function = mark->function;
	attach(judge, *site, mark);
}

static void judge_mark_of_cpu(struct port_judge *judge, struct port_file *file,
			      struct open_sites *open, struct port_mark *mark)
{
	unsigned int possible = file->named ?: PORT_ALL;
	bool is_assembly = mark->kind == PORT_MARK_INLINE_ASSEMBLY;
	const struct port_branch *off = switch_of(judge, mark->branch), *guard;
	struct port_site *verdict;

	if (!((mark->builds ?: possible) & judge->from & mark->branch->builds))
		return;
	/* The sources may have a stand-in, or a function of their own with such a name. */
	if (!is_assembly && mark->name->defined & judge->to->builds)
		return;
	verdict = judge_branch(judge, file, mark->branch);
	guard = guard_of(judge, mark->branch);
	/* No header translates assembly. */
	if (is_assembly && !guard && file->translated && !file->named)
		verdict = NULL;
	/* A conditional's finding quotes one branch, so it tells only of that one's marks. */
	if (verdict && verdict != &judge->served &&
	    (!guard || verdict != guard->conditional->site || verdict->branch == guard))
		attach(judge, verdict, mark);
	if (verdict || guard || (!mark->builds && port_is_special(mark->branch->builds)))
		return;
	if (off && port_conditional_is_served(judge, file, off))
		return;
	/* Under a switch, assembly that is not recognised may be for any architecture at all. */
	if (off && (!mark->builds || !is_operation(mark)))
		return;
	if (file->named && mark->function && port_function_has_twin(judge, mark->function))
		return;
	gather(judge, file, open, is_assembly ? PORT_SITE_INLINE_ASSEMBLY : PORT_SITE_INTRINSICS,
	       mark);
}

/* Whether the target compiles it, and nobody has chosen it for the target. */
static bool is_unaware(const struct port_judge *judge, const struct port_file *file,
		       const struct port_mark *mark)
{
	const struct port_branch *branch = mark->branch;

	if (!(branch->builds & judge->to->builds) || !(branch->builds & judge->from))
		return false;
	if (mark->bytes && !(branch->taken & judge->to->builds))
		return false;
	if (file->named && !(file->named & judge->to->builds))
		return false;
	return !port_is_special(branch->builds);
}

static void judge_portable_mark(struct port_judge *judge, struct port_file *file,
				struct open_sites *open, struct port_mark *mark, bool has_vectors)
{
	const struct port_cpu *to = judge->to;
	enum port_site_kind kind;

	if (!file->is_searched || !is_unaware(judge, file, mark))
		return;
	switch (mark->kind) {
	case PORT_MARK_LONG_DOUBLE:
		gather(judge, file, open, PORT_SITE_LONG_DOUBLE, mark);
		return;
	case PORT_MARK_CHAR:
		if (to->has_signed_char)
			return;
		kind = PORT_SITE_CHAR;
		break;
	case PORT_MARK_PAGE:
	case PORT_MARK_SOME_PAGE:
		if (mark->kind == PORT_MARK_SOME_PAGE && !file->maps_memory)
			return;
		/* A file that asks the system keeps such a constant only to fall back on. */
		if (mark->bytes >= to->largest_page || file->asks_page_size)
			return;
		kind = PORT_SITE_PAGE;
		break;
	default:
		if (mark->bytes >= to->largest_line ||
		    (mark->kind == PORT_MARK_ALIGNMENT && has_vectors))
			return;
		kind = PORT_SITE_CACHE_LINE;
	}
	if (open->of_file[kind] && open->of_file[kind]->place.line == mark->line)
		return;
	open->of_file[kind] = add_site_at(judge, kind, file, mark);
	open->of_file[kind]->first_mark = mark;
}

/* Such as an #error under #ifndef __x86_64__. */
static void judge_error(struct port_judge *judge, struct port_file *file,
			const struct port_branch *branch)
{
	struct port_conditional *conditional = branch->conditional;

	if (conditional->site || branch->builds & judge->from ||
	    !(branch->parent->builds & judge->from) ||
	    !(branch->taken & port_plain_build(judge->to)) ||
	    conditional->served & judge->to->builds || switch_of(judge, branch) ||
	    judge_file(judge, file))
		return;
	conditional->site =
		port_site_add(judge, PORT_SITE_CONDITIONAL,
			      (struct port_place){ .file = file, .line = branch->first });
	conditional->site->branch = branch;
	conditional->site->function = conditional->function;
	conditional->site->fate = PORT_FAILS;
}

static void judge_c(struct port_judge *judge, struct port_file *file)
{
	struct open_sites open = { 0 };
	bool has_vectors = false;
	size_t kept = 0;

	file->switched = file->named ? NULL : switch_of_header(judge, file);

	vec_for_each(branch, &file->branches)
		if ((*branch)->names_cpu)
			judge_branch(judge, file, *branch);
	vec_for_each(branch, &file->branches)
		if ((*branch)->has_error && (*branch)->conditional)
			judge_error(judge, file, *branch);
	vec_for_each(mark, &file->marks)
		has_vectors |= mark->kind == PORT_MARK_INTRINSIC;
	vec_for_each(mark, &file->marks) {
		if (port_mark_is_of_cpu(mark))
			judge_mark_of_cpu(judge, file, &open, mark);
		else
			judge_portable_mark(judge, file, &open, mark, has_vectors);
	}
	if (open.of_file[PORT_SITE_INTRINSICS] && !open.of_file[PORT_SITE_INTRINSICS]->mark_count)
		open.of_file[PORT_SITE_INTRINSICS]->is_minor = open.has_failure;
	/* Each mark gets the nearest one at or before it that takes time. */
	vec_for_each(mark, &file->marks) {
		if (mark->site && mark->site->kind != PORT_SITE_CONDITIONAL)
			kept = mark - file->marks.items + 1;
		mark->timed = kept;
	}
}

/* @is_hot says that it ran, and so is the profiled architecture's whatever its words suggest. */
static struct port_site *judge_assembly(struct port_judge *judge, struct port_file *file,
					bool is_hot)
{
	const struct port_function *entry = file->functions.count ? file->functions.items[0] : NULL;
	struct port_mark *first = NULL;
	unsigned int builds = file->named;

	if (file->site)
		return file->site;
	if (judge_file(judge, file) == &judge->served ||
	    (entry && (port_function_has_twin(judge, entry) ||
		       judge_caller(judge, entry) == &judge->served))) {
		file->site = &judge->served;
		return file->site;
	}
	vec_for_each(mark, &file->marks) {
		if (!file->named)
			builds |= port_is_special(mark->branch->builds) ? mark->branch->builds :
									  mark->builds;
		if (!first && mark->branch->builds & judge->from && (mark->builds || is_hot))
			first = mark;
	}
	if (builds & judge->to->builds)
		file->site = &judge->served;
	if (file->site || !first || (!is_hot && !(builds & judge->from)))
		return file->site;
	file->site = add_site_at(judge, PORT_SITE_ASSEMBLY_FILE, file, first);
	file->site->first_mark = first;
	file->site->is_minor = file->has_32_bits && !file->has_64_bits;
	if (guard_of(judge, first->branch)) {
		file->site->branch = guard_of(judge, first->branch);
		file->site->fate = PORT_GOES_WITHOUT;
	}
	return file->site;
}

void port_judge_before(struct port_judge *judge)
{
	port_judge_prepare(judge);
	vec_for_each(file, &judge->tree->files) {
		if ((*file)->language == PORT_C)
			judge_c(judge, *file);
		else if ((*file)->is_read)
			judge_assembly(judge, *file, false);
	}
}

/* The site of the nearest mark whose loop or function has the line, or NULL. */
static struct port_site *site_of_marks(struct port_place place)
{
	const struct port_mark *marks = place.file->marks.items;
	size_t count = port_marks_up_to(place);

	if (count && marks[count - 1].timed && marks[marks[count - 1].timed - 1].last >= place.line)
		return marks[marks[count - 1].timed - 1].site;
	for (size_t i = count; i < place.file->marks.count && marks[i].first <= place.line; i++)
		if (marks[i].timed == i + 1)
			return marks[i].site;
	return NULL;
}

struct port_site *port_verdict_before(struct port_judge *judge, struct port_place place,
				      bool is_innermost)
{
	struct port_site *verdict;

	if (place.file->language != PORT_C)
		return judge_assembly(judge, place.file, true);
	verdict = judge_place(judge, place);
	return !verdict && is_innermost ? site_of_marks(place) : verdict;
}
