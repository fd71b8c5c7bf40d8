/* Finds where in a function its samples fell, and where it was calling from. */
#include "libpp/profile/stacks.h"
#include "pp/optop/listing.h"

struct search {
	struct top_listing listing;
	struct map places; /* by location: its index + 1, or NOT_A_PLACE */
};

#define NOT_A_PLACE UINTPTR_MAX

static bool is_in_function(const struct search *search, const struct pp_location *location)
{
	const struct pp_profile *profile = search->listing.top->feed.profile;
	struct pp_calls calls = { 0 };
	bool is_found = false;

	if (location->image->name != search->listing.function->image->name)
		return false;
	if (!search->listing.function->inlined)
		return pp_function_of(profile, location->symbol) == search->listing.function;
	pp_location_expand(profile, location, false, &calls);
	vec_for_each(call, &calls)
		is_found |= pp_function_of(profile, call->symbol) == search->listing.function;
	vec_free(&calls);
	return is_found;
}

static struct top_place *place_of(struct search *search, const struct pp_location *location)
{
	uintptr_t number = (uintptr_t)map_get(&search->places, location->index);

	if (!number) {
		number = NOT_A_PLACE;
		if (is_in_function(search, location)) {
			must_push(&search->listing.places,
				  (struct top_place){ .location = location });
			number = search->listing.places.count;
		}
		must(map_put(&search->places, location->index, (void *)number));
	}
	return number == NOT_A_PLACE ? NULL : &search->listing.places.items[number - 1];
}

/* A sample counts once, so that the places of a recursive function add up to its total. */
static void add_sample(struct search *search, const struct pp_sample *sample)
{
	const struct pp_frame *callee = NULL;

	for (const struct pp_frame *frame = sample->frame; frame; frame = frame->caller) {
		struct top_place *place = place_of(search, frame->location);

		if (!place) {
			callee = frame;
			continue;
		}
		pp_count_add(&place->total, sample->count);
		if (!callee) {
			pp_count_add(&place->self, sample->count);
		} else if (sample->count.weight > place->callee_weight) {
			place->callee = callee->location->symbol;
			place->callee_weight = sample->count.weight;
		}
		return;
	}
}

/* Several pieces of code can be one function: builds of it, or the hosts of its inlined copies. */
static void choose_heaviest_piece(struct top_listing *listing)
{
	AUTO_FREE uint64_t *weights =
		must_allocate(uint64_t, pp_symbol_count(listing->top->feed.profile));

	vec_for_each(place, &listing->places) {
		const struct pp_symbol *symbol = place->location->symbol;

		if (!weights[symbol->index])
			listing->piece_count++;
		weights[symbol->index] += place->total.weight;
		if (weights[symbol->index] > weights[listing->symbol->index])
			listing->symbol = symbol;
	}
}

/* The lines of another build may be of another text. */
static void keep_one_build(struct top_listing *listing)
{
	size_t kept = 0;

	vec_for_each(place, &listing->places)
		if (place->location->image == listing->symbol->image)
			listing->places.items[kept++] = *place;
	listing->has_other_builds = kept < listing->places.count;
	listing->places.count = kept;
}

struct top_listing top_find_places(const struct top *top, const struct pp_symbol *function)
{
	struct search search = { .listing = {
					 .top = top, .function = function, .symbol = function } };

	vec_for_each(sample, &top->selection->samples)
		if (pp_sample_column(top->selection, sample) == top->column)
			add_sample(&search, sample);
	map_free(&search.places);
	choose_heaviest_piece(&search.listing);
	keep_one_build(&search.listing);
	return search.listing;
}
