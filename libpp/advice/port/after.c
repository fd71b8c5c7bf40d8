/* After a port: the generic code that runs where another architecture has special code. */
#include "libpp/advice/port/judge.h"

/* The first branch of the conditional that has code for other architectures alone, or NULL. */
static struct port_branch *special_branch(const struct port_judge *judge,
					  const struct port_conditional *conditional)
{
	for (struct port_branch *branch = conditional->branches; branch; branch = branch->next)
		if (branch->names_cpu && branch->has_code && branch->builds & judge->from &&
		    !(branch->builds & judge->to->builds))
			return branch;
	return NULL;
}

/* For the special code from @place to line @last. */
static struct port_site *add_site(struct port_judge *judge, struct port_place place, uint32_t last)
{
	struct port_site *site = port_site_add(judge, PORT_SITE_GENERIC_PATH, place);
	const struct port_mark *marks = place.file->marks.items;

	for (size_t i = port_marks_up_to(place);
	     i < place.file->marks.count && marks[i].line <= last; i++)
		if (marks[i].builds)
			port_site_add_example(judge, site, marks[i].name);
	return site;
}

static struct port_site *judge_special(struct port_judge *judge, struct port_file *file,
				       struct port_branch *special)
{
	const struct port_place place = { .file = file, .line = special->first };
	struct port_site *site;

	if (port_conditional_is_served(judge, file, special))
		return &judge->served;
	site = add_site(judge, place, special->last);
	site->branch = special;
	return site;
}

static bool has_marks(struct port_file *file, const struct port_branch *branch)
{
	return port_marks_up_to((struct port_place){ .file = file, .line = branch->last }) >
	       port_marks_up_to((struct port_place){ .file = file, .line = branch->first });
}

/* A project's own macro may as well choose a way to spell a load, or stand for a system. */
static bool is_fast_path(struct port_file *file, const struct port_branch *special)
{
	if (special->conditional->is_direct || has_marks(file, special))
		return true;
	return special->is_elaborate && !special->conditional->is_hearsay;
}

static void judge_conditional(struct port_judge *judge, struct port_file *file,
			      struct port_conditional *conditional)
{
	struct port_branch *special = special_branch(judge, conditional);
	struct port_function *function = conditional->function;

	if (!special || !is_fast_path(file, special))
		return;
	conditional->site = judge_special(judge, file, special);
	/* As when a vector loop leaves only the last few items to the plain loop after it. */
	if (function && !function->shortcut && special->diverts && !conditional->has_generic_code)
		function->shortcut = special;
}

void port_judge_after(struct port_judge *judge)
{
	port_judge_prepare(judge);
	vec_for_each(file, &judge->tree->files)
		vec_for_each(branch, &(*file)->branches)
			if ((*branch)->conditional && (*branch)->conditional->branches == *branch)
				judge_conditional(judge, *file, (*branch)->conditional);
}

/* Such as blur_neon() for blur(), in the same file or in a twin of it. */
static struct port_site *judge_twins(struct port_judge *judge, struct port_function *function)
{
	const struct port_twins *lists[] = { port_function_twins(judge->tree, function, false),
					     port_function_twins(judge->tree, function, true) };

	if ((lists[0]->builds | lists[1]->builds) & judge->to->builds)
		return NULL;
	for (size_t list = 0; list < ARRAY_SIZE(lists); list++) {
		for (size_t cpu = 0; cpu < PORT_CPUS; cpu++) {
			const struct port_function *twin = lists[list]->functions[cpu];
			struct port_site *site;

			if (!twin || twin->file->twins != function->file->twins ||
			    (twin->file == function->file && twin->name == function->name))
				continue;
			site = add_site(
				judge,
				(struct port_place){ .file = twin->file, .line = twin->first },
				twin->last);
			site->twin = twin;
			return site;
		}
	}
	return NULL;
}

struct port_site *port_verdict_after(struct port_judge *judge, struct port_place place,
				     bool is_innermost)
{
	struct port_function *function = port_function_at(place);

	if (place.file->language != PORT_C)
		return &judge->served;
	for (struct port_branch *branch = port_branch_at(place); branch->parent;
	     branch = branch->parent) {
		if (branch->names_cpu)
			return &judge->served;
		if (branch->conditional->site)
			return branch->conditional->site;
	}
	if (!function)
		return NULL;
	if (function->shortcut && place.line > function->shortcut->last)
		return function->shortcut->conditional->site;
	if (!function->is_judged && !place.file->named) {
		function->is_judged = true;
		function->site = judge_twins(judge, function);
	}
	return function->site;
}
