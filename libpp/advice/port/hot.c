/* From samples to lines of the user's sources, and from those to sites. */
#include "libpp/advice/port/hot.h"

/* How many of the user's frames are asked, from the innermost, and how many macros' definitions. */
#define MOST_FRAMES 3
#define MOST_DEFINITIONS 16

/* A line of the user's that an address is within: its own, or one that it is inlined at. */
struct port_step {
	const struct pp_symbol *symbol;
	struct pp_source *source;
	struct port_place place;
};

struct port_verdict {
	struct port_site *site;
	const struct pp_symbol *symbol;
	struct port_place place;
};

struct port_location {
	bool is_met;
	bool is_judged;
	size_t first_step; /* innermost */
	size_t step_count;
	struct port_verdict verdict;
	double weight;
};

const struct port_cpu *port_profiled_cpu(const struct pp_profile *profile)
{
	const struct pp_image *launched = profile->launched;

	if (*profile->machine.arch)
		return port_cpu_named(profile->machine.arch);
	if (launched && launched->binary)
		return port_cpu_of_machine(sym_image_machine(launched->binary));
	vec_for_each(image, &profile->images)
		if ((*image)->binary)
			return port_cpu_of_machine(sym_image_machine((*image)->binary));
	return NULL;
}

static bool is_users(const struct pp_location *location)
{
	return !location->image->is_system && pp_location_is_in_code(location);
}

/* Assembly often has no lines, but its labels are its symbols. */
static void add_label(struct port_heat *heat, const struct pp_symbol *symbol)
{
	const struct port_function *label =
		port_name_of(heat->judge->tree, symbol->mangled, strlen(symbol->mangled))->function;

	if (label && label->file->language != PORT_C)
		must_push(&heat->steps, (struct port_step){ .symbol = symbol,
							    .place.file = label->file,
							    .place.line = label->first });
}

static void meet(struct port_heat *heat, const struct pp_location *location, struct pp_calls *calls)
{
	struct port_location *known = &heat->locations[location->index];

	if (known->is_met)
		return;
	known->is_met = true;
	known->first_step = heat->steps.count;
	calls->count = 0;
	pp_location_expand(heat->adviser->profile, location, true, calls);
	if (!calls->items[0].line.file)
		add_label(heat, location->symbol);
	vec_for_each(call, calls) {
		struct port_step step = { .symbol = call->symbol, .place.line = call->line.line };

		if (!call->line.file || port_path_is_system(call->line.file))
			continue;
		step.source = pp_source_find(&heat->sources, location->image, call->line.file);
		if (!step.source->found && !heat->missing)
			heat->missing = step.source->path;
		if (step.source->found && !port_path_is_system(step.source->found))
			must_push(&heat->steps, step);
	}
	known->step_count = heat->steps.count - known->first_step;
}

/* The first frame of the user's at or above @frame, or NULL. */
static const struct pp_frame *users_frame(const struct pp_frame *frame)
{
	while (frame && !is_users(frame->location))
		frame = frame->caller;
	return frame;
}

static void choose_samples(struct port_heat *heat, double least)
{
	const struct pp_adviser *adviser = heat->adviser;
	AUTO_FREE double *weights = must_allocate(double, pp_symbol_count(adviser->profile));
	size_t kept = 0;

	vec_for_each(sample, &adviser->selection->samples) {
		const struct pp_symbol *symbol = sample->frame->location->symbol;

		if (sample->context->event != adviser->clock ||
		    !pp_selection_has_symbol(adviser->selection, symbol))
			continue;
		weights[symbol->index] += sample->count.weight;
		must_push(&heat->samples, sample);
	}
	vec_for_each(sample, &heat->samples)
		if (100 * weights[(*sample)->frame->location->symbol->index] >=
		    least * adviser->total)
			heat->samples.items[kept++] = *sample;
	heat->samples.count = kept;
}

/* The user's own file stands for an archive's copy of it, which would repeat its findings. */
static struct port_file *open_source(struct port_heat *heat, const struct pp_source *source)
{
	struct port_tree *tree = heat->judge->tree;
	struct port_file *file = map_get(&heat->files, source->index);

	if (!file && pp_source_is_copy(&heat->sources, source))
		file = port_tree_find_original(tree, source->found);
	if (!file)
		file = port_tree_open(tree, source->found);
	if (file)
		must(map_put(&heat->files, source->index, file));
	return file;
}

static void open_files(struct port_heat *heat, bool headers)
{
	vec_for_each(step, &heat->steps)
		if (step->source && port_path_is_header(step->source->found) == headers)
			step->place.file = open_source(heat, step->source);
}

/* Code whose source was found, but is in a language that the scanner does not read. */
static void weigh_unread(struct port_heat *heat)
{
	vec_for_each(sample, &heat->samples) {
		const struct pp_location *location = (*sample)->frame->location;
		const struct port_location *known = &heat->locations[location->index];
		const struct port_step *step;

		if (!known->step_count)
			continue;
		step = &heat->steps.items[known->first_step];
		if (step->place.file)
			continue;
		heat->unread += (*sample)->count.weight;
		if (!heat->unread_path)
			heat->unread_path = step->source->path;
	}
}

void port_heat_init(struct port_heat *heat, const struct pp_adviser *adviser,
		    struct port_judge *judge, double least)
{
	const struct pp_profile *profile = adviser->profile;
	struct pp_calls calls = { 0 };

	*heat = (struct port_heat){ .adviser = adviser, .judge = judge };
	heat->locations = must_allocate(struct port_location, profile->locations.count);
	pp_sources_init(&heat->sources, profile, &adviser->options->sources, judge->tree->notes);
	choose_samples(heat, least);
	vec_for_each(sample, &heat->samples) {
		const struct pp_frame *frame = users_frame((*sample)->frame);

		for (int i = 0; frame && i < MOST_FRAMES; i++, frame = users_frame(frame->caller))
			meet(heat, frame->location, &calls);
		frame = (*sample)->frame;
		if (is_users(frame->location) &&
		    !heat->locations[frame->location->index].step_count)
			heat->unseen += (*sample)->count.weight;
	}
	vec_free(&calls);
	/* A header may depend on those before it, so it is best met through an #include. */
	open_files(heat, false);
	open_files(heat, true);
	weigh_unread(heat);
}

void port_heat_free(struct port_heat *heat)
{
	pp_sources_free(&heat->sources);
	map_free(&heat->files);
	free(heat->locations);
	vec_free(&heat->samples);
	vec_free(&heat->steps);
}

static bool is_site(const struct port_heat *heat, const struct port_site *site)
{
	return site && site != &heat->judge->served;
}

/* A macro's code has the line that uses it, so its definition is asked as if it were inlined. */
static struct port_site *judge_macros(struct port_heat *heat, port_verdict_fn *verdict,
				      struct port_place place)
{
	unsigned int builds = port_profiled_cpu(heat->adviser->profile)->builds;
	const struct port_expansion *expansions = place.file->expansions.items;

	for (size_t i = port_expansions_up_to(place); i && expansions[i - 1].line == place.line;
	     i--) {
		const struct port_definition *definition = expansions[i - 1].definition;
		struct port_site *site;

		for (int n = 0; definition && !(definition->branch->builds & builds); n++)
			definition = n < MOST_DEFINITIONS ? definition->earlier : NULL;
		site = definition ? verdict(heat->judge, definition->place, true) : NULL;
		if (is_site(heat, site))
			return site;
	}
	return NULL;
}

/* Without stacks, the only line that mentions a function is known to be its caller. */
static struct port_site *judge_sole_caller(struct port_heat *heat, port_verdict_fn *verdict,
					   struct port_place place)
{
	const struct port_function *function = port_function_at(place);

	if (heat->adviser->profile->has_stacks || !function || function->name->uses != 1)
		return NULL;
	return verdict(heat->judge, function->name->use, false);
}

/* The innermost step that says anything decides. */
static struct port_verdict judge_location(struct port_heat *heat, port_verdict_fn *verdict,
					  const struct pp_location *location)
{
	struct port_location *known = &heat->locations[location->index];
	struct port_verdict *result = &known->verdict;

	for (size_t i = 0; !known->is_judged && !result->site && i < known->step_count; i++) {
		const struct port_step *step = &heat->steps.items[known->first_step + i];
		bool is_innermost = !i && !location->is_return;

		if (!step->place.file)
			continue;
		result->symbol = step->symbol;
		result->place = step->place;
		result->site = verdict(heat->judge, step->place, is_innermost);
		if (!result->site && is_innermost)
			result->site = judge_macros(heat, verdict, step->place);
		if (!result->site && i + 1 == known->step_count)
			result->site = judge_sole_caller(heat, verdict, step->place);
	}
	known->is_judged = true;
	return *result;
}

static void share_sample(struct port_heat *heat, port_verdict_fn *verdict,
			 const struct pp_sample *sample)
{
	const struct pp_frame *frame = users_frame(sample->frame);

	for (int i = 0; frame && i < MOST_FRAMES; i++, frame = users_frame(frame->caller)) {
		struct port_verdict result = judge_location(heat, verdict, frame->location);
		struct port_location *known = &heat->locations[frame->location->index];
		struct port_site *site = result.site;

		if (!site)
			continue;
		known->weight += sample->count.weight;
		site->weight += sample->count.weight;
		if (known->weight > site->heaviest) {
			site->heaviest = known->weight;
			site->symbol = result.symbol;
			site->hottest = result.place;
		}
		return;
	}
}

void port_heat_share(struct port_heat *heat, port_verdict_fn *verdict)
{
	vec_for_each(sample, &heat->samples)
		share_sample(heat, verdict, *sample);
}
