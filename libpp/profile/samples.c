/* Interns stacks and contexts, and sums the values of each pair of them. */
#include "libpp/profile/loader.h"

#define FRAME_BLOCK 2048

uint16_t pp_load_cut(struct pp_profile *profile, enum db_cut cause, const struct pp_image *image)
{
	struct intern *keys = &profile->loader->cut_keys;
	uint32_t key[] = { cause, image->index }, index;

	/* The last few indexes are kept for the causes alone. */
	if (profile->cuts.count + DB_CUT_END + 1 >= 1 << PP_CUT_BITS &&
	    !intern_find(keys, key, sizeof(key), &index)) {
		image = profile->unknown_image;
		key[1] = image->index;
	}
	if (must(intern_add(keys, key, sizeof(key), &index)))
		must_push(&profile->cuts, (struct pp_cut){ .image = image, .cause = cause });
	return index + 1;
}

void pp_load_cut_flat_frames(struct pp_profile *profile)
{
	struct pp_loader *loader = profile->loader;

	vec_for_each(frame, &profile->frames)
		if (!(*frame)->caller && !(*frame)->cut)
			(*frame)->cut =
				pp_load_cut(profile, DB_CUT_FLAT, (*frame)->location->image);
	loader->lone_frames.count = 0;
	loader->frame_index.count = 0;
}

/* Frames outnumber everything else, so their index holds no copies of keys. */
static uint32_t *frame_slot(const struct pp_profile *profile, const struct pp_frame *frame)
{
	const struct pp_frame_index *index = &profile->loader->frame_index;
	uint64_t hash = ((uintptr_t)frame->caller * 0x9e3779b97f4a7c15 + frame->location->index) *
			0xff51afd7ed558ccd;

	for (size_t at = hash >> 32;; at++) {
		uint32_t *slot = &index->slots[at & (index->size - 1)];
		const struct pp_frame *known = *slot ? profile->frames.items[*slot - 1] : NULL;

		if (!known || (known->caller == frame->caller &&
			       known->location == frame->location && known->cut == frame->cut))
			return slot;
	}
}

/* Also takes in the frames that were added without it. */
static void prepare_frame_index(struct pp_profile *profile)
{
	struct pp_frame_index *index = &profile->loader->frame_index;

	if (profile->frames.count * 2 >= index->size) {
		free(index->slots);
		for (index->size = 1024; index->size <= profile->frames.count * 2;)
			index->size *= 2;
		index->slots = must_allocate(uint32_t, index->size);
		index->count = 0;
	}
	for (; index->count < profile->frames.count; index->count++) {
		const struct pp_frame *frame = profile->frames.items[index->count];

		if ((frame->caller || frame->cut) && !pp_frame_gap(profile, frame).count)
			*frame_slot(profile, frame) = index->count + 1;
	}
}

const struct pp_frame *pp_load_new_frame(struct pp_profile *profile, const struct pp_frame *caller,
					 const struct pp_location *location, uint16_t cut)
{
	struct pp_loader *loader = profile->loader;
	size_t index = profile->frames.count;
	struct pp_frame *frame;

	if (index % FRAME_BLOCK == 0)
		must_push(&loader->frame_blocks, must(malloc(FRAME_BLOCK * sizeof(*frame))));
	frame = &loader->frame_blocks.items[index / FRAME_BLOCK][index % FRAME_BLOCK];
	*frame = (struct pp_frame){
		.caller = caller, .location = location, .index = index, .cut = cut
	};
	must_push(&profile->frames, frame);
	return frame;
}

/* A flat profile has no others, and so needs no index. */
static const struct pp_frame *load_lone_frame(struct pp_profile *profile,
					      const struct pp_location *location)
{
	struct pp_loader *loader = profile->loader;
	const struct pp_frame **frame;

	while (loader->lone_frames.count <= location->index)
		must_push(&loader->lone_frames, NULL);
	frame = &loader->lone_frames.items[location->index];
	if (!*frame)
		*frame = pp_load_new_frame(profile, NULL, location, 0);
	return *frame;
}

const struct pp_frame *pp_load_frame(struct pp_profile *profile, const struct pp_frame *caller,
				     const struct pp_location *location, uint16_t cut)
{
	const struct pp_frame wanted = { .caller = caller, .location = location, .cut = cut };
	const struct pp_loader *loader = profile->loader;

	if (!caller && !cut)
		return load_lone_frame(profile, location);
	/* A part holds each stack once, so those of the first need no looking up. */
	if (loader->parts_in_range > 1 || loader->stacks_may_repeat ||
	    profile->needs.only_functions) {
		uint32_t known;

		prepare_frame_index(profile);
		known = *frame_slot(profile, &wanted);
		if (known)
			return profile->frames.items[known - 1];
	}
	return pp_load_new_frame(profile, caller, location, cut);
}

const struct pp_runtime *pp_load_runtime(struct pp_profile *profile,
					 const struct pp_runtime *wanted)
{
	struct pp_runtime *runtime;
	uint32_t index;

	if (!must(intern_add(&profile->loader->runtime_keys, wanted, sizeof(*wanted), &index)))
		return profile->runtimes.items[index];
	runtime = must_allocate(struct pp_runtime, 1);
	*runtime = *wanted;
	runtime->index = index;
	must_push(&profile->runtimes, runtime);
	return runtime;
}

const struct pp_context *pp_load_context(struct pp_profile *profile,
					 const struct pp_context *wanted)
{
	struct pp_context *context;
	uint32_t index;

	if (!must(intern_add(&profile->loader->context_keys, wanted, sizeof(*wanted), &index)))
		return profile->contexts.items[index];
	context = must_allocate(struct pp_context, 1);
	*context = *wanted;
	context->index = index;
	must_push(&profile->contexts, context);
	return context;
}

static void add_values(struct pp_sample *sum, const struct pp_sample *sample)
{
	pp_count_add(&sum->count, sample->count);
	pp_waits_add(&sum->waits, sample->waits);
}

void pp_load_sample_through(struct map *index, struct pp_samples *list,
			    const struct pp_sample *sample)
{
	uint64_t key = (uint64_t)sample->context->index << 32 | sample->frame->index;
	uintptr_t known = (uintptr_t)map_get(index, key);

	if (known) {
		add_values(&list->items[known - 1], sample);
	} else if (sample->count.weight) {
		must_push(list, *sample);
		must(map_put(index, key, (void *)(uintptr_t)list->count));
	}
}

/* Only a weight makes a new sample: a number of waits is added to one that is there. */
void pp_load_sample(struct pp_profile *profile, struct pp_samples *list,
		    const struct pp_sample *sample)
{
	struct pp_loader *loader = profile->loader;
	uint32_t *first;

	if (list != &profile->samples) {
		pp_load_sample_through(list == &profile->arcs ? &loader->arc_index :
								&loader->waker_index,
				       list, sample);
		return;
	}
	/* Most stacks occur in one context only, and this spares them the hash table. */
	while (loader->first_samples.count <= sample->frame->index)
		must_push(&loader->first_samples, 0);
	first = &loader->first_samples.items[sample->frame->index];
	if (*first && list->items[*first - 1].context == sample->context) {
		add_values(&list->items[*first - 1], sample);
	} else if (*first) {
		pp_load_sample_through(&loader->sample_index, list, sample);
	} else if (sample->count.weight) {
		must_push(list, *sample);
		*first = list->count;
	}
}

void pp_load_samples_end(struct pp_profile *profile)
{
	struct pp_loader *loader = profile->loader;

	free(loader->frame_index.slots);
	loader->frame_index = (struct pp_frame_index){ 0 };
	intern_free(&loader->location_keys);
	vec_free(&loader->function_locations);
	vec_free(&loader->lone_frames);
	map_free(&loader->news_index);
	vec_free(&loader->first_samples);
	map_free(&loader->sample_index);
	map_free(&loader->arc_index);
	map_free(&loader->waker_index);
	intern_free(&loader->cut_keys);
	intern_free(&loader->runtime_keys);
	intern_free(&loader->context_keys);
}
