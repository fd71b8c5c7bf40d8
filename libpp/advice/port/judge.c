/* Whether an architecture has code of its own for a job, which matters before a port and after. */
#include "libpp/advice/port/judge.h"

#include "libpp/advice/port/idioms.h"

struct port_site *port_site_add(struct port_judge *judge, enum port_site_kind kind,
				struct port_place place)
{
	struct port_site *site = port_new(judge->tree, struct port_site);

	*site = (struct port_site){ .kind = kind, .place = place };
	must_push(&judge->sites, site);
	return site;
}

void port_site_add_example(const struct port_judge *judge, struct port_site *site,
			   const struct port_name *name)
{
	if (!port_equivalent(name->text, judge->to))
		return;
	for (size_t i = 0; i < PORT_EXAMPLES; i++) {
		if (!site->examples[i])
			site->examples[i] = name;
		if (site->examples[i] == name)
			return;
	}
}

void port_judge_prepare(struct port_judge *judge)
{
	vec_for_each(each, &judge->tree->files) {
		struct port_file *file = *each;

		vec_for_each(branch, &file->branches)
			if ((*branch)->names_cpu && !(*branch)->conditional->function &&
			    !(*branch)->conditional->has_generic_code)
				file->served_apart |= (*branch)->served;
		vec_for_each(mark, &file->marks)
			if (!file->named && mark->branch->taken & PORT_GENERIC)
				file->twins->builds |= mark->builds;
	}
}

bool port_function_has_twin(const struct port_judge *judge, const struct port_function *function)
{
	const char *name = function->name->text;
	unsigned int builds = port_function_twins(judge->tree, function, false)->builds;

	if (function->file->named || port_words_read(name, strlen(name), NULL).builds)
		builds |= port_function_twins(judge->tree, function, true)->builds;
	return builds & judge->to->builds;
}

bool port_conditional_is_served(const struct port_judge *judge, const struct port_file *file,
				const struct port_branch *branch)
{
	const struct port_conditional *conditional = branch->conditional;
	unsigned int served = conditional->served;

	if (conditional->function)
		served |= conditional->function->served;
	else if (!conditional->has_generic_code)
		served |= file->served_apart;
	if (served & judge->to->builds)
		return true;
	return branch->function && port_function_has_twin(judge, branch->function);
}
