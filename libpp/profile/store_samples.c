/* Interns stacks and contexts, and sums the counts of each pair. */
#include "libpp/profile/store.h"

#define FRAME_BLOCK 2048

/* Frames outnumber everything else, so their index holds no copies of keys. */
static uint32_t *frame_slot(const struct pp_profile *profile, const struct pp_frame *frame)
{
	const struct pp_frame_index *index = &profile->store->frame_index;
	uint64_t hash = ((uintptr_t)frame->caller * 0x9e3779b97f4a7c15 + frame->location->index) *
			0xff51afd7ed558ccd;

	for (size_t at = hash >> 32;; at++) {
		uint32_t *slot = &index->slots[at & (index->size - 1)];
		const struct pp_frame *known = *slot ? profile->frames.items[*slot - 1] : NULL;

		if (!known ||
		    (known->caller == frame->caller && known->location == frame->location &&
		     known->is_cut == frame->is_cut))
			return slot;
	}
}

/* Also takes in the frames that were added without it. */
static int prepare_frame_index(struct pp_profile *profile)
{
	struct pp_frame_index *index = &profile->store->frame_index;

	if (profile->frames.count * 2 >= index->size) {
		free(index->slots);
		for (index->size = 1024; index->size <= profile->frames.count * 2;)
			index->size *= 2;
		index->slots = calloc(index->size, sizeof(*index->slots));
		index->count = 0;
		if (!index->slots)
			return -ENOMEM;
	}
	for (; index->count < profile->frames.count; index->count++)
		*frame_slot(profile, profile->frames.items[index->count]) = index->count + 1;
	return 0;
}

const struct pp_frame *pp_store_frame(struct pp_profile *profile, const struct pp_frame *caller,
				      const struct pp_location *location, bool is_cut)
{
	const struct pp_frame wanted = { caller, location, profile->frames.count, is_cut,
					 PP_COMPUTATION };
	struct pp_store *store = profile->store;
	struct pp_frame *frame;

	/* A part holds each stack once, so those of the first need no looking up. */
	if (!(store->flags & PP_LOAD_STACKS) || store->parts_in_range > 1) {
		uint32_t *slot = prepare_frame_index(profile) ? NULL : frame_slot(profile, &wanted);

		if (!slot || *slot)
			return slot ? profile->frames.items[*slot - 1] : NULL;
	}
	if (wanted.index % FRAME_BLOCK == 0) {
		frame = malloc(FRAME_BLOCK * sizeof(*frame));
		if (!frame || vec_push(&store->frame_blocks, frame)) {
			free(frame);
			return NULL;
		}
	}
	frame = &store->frame_blocks.items[wanted.index / FRAME_BLOCK][wanted.index % FRAME_BLOCK];
	*frame = wanted;
	return vec_push(&profile->frames, frame) ? NULL : frame;
}

int pp_store_context(struct pp_profile *profile, const struct pp_context *context, uint32_t *index)
{
	int ret = intern_add(&profile->store->contexts, context, sizeof(*context), index);

	return MIN(ret, 0);
}

static int count_in(struct pp_samples *list, struct map *index, uint32_t context,
		    const struct pp_sample *sample, bool keeps_peak)
{
	uint64_t key = (uint64_t)context << 32 | sample->frame->index;
	uintptr_t place = (uintptr_t)map_get(index, key);
	struct pp_count count = sample->count;

	if (!place)
		return vec_push(list, *sample) ?:
						 map_put(index, key, (void *)(uintptr_t)list->count);
	if (keeps_peak)
		count.weight -= MIN(count.weight, list->items[place - 1].count.weight);
	pp_count_add(&list->items[place - 1].count, count);
	return 0;
}

int pp_store_count(struct pp_profile *profile, enum db_type type, uint32_t context,
		   const struct pp_frame *frame, struct pp_count count)
{
	struct pp_store *store = profile->store;
	const struct pp_sample sample = { intern_key(&store->contexts, context), frame, count };
	struct pp_samples *samples = &profile->samples;
	uint32_t *first;

	if (type == DB_ARC)
		return count_in(&profile->arcs, &store->arc_index, context, &sample, false);
	if (type == DB_WAIT_PEAK)
		return count_in(&profile->peaks, &store->peak_index, context, &sample, true);
	if (type == DB_WAKER)
		return count_in(&profile->wakers, &store->waker_index, context, &sample, false);
	/* Most stacks occur in one context only, and this spares them the hash table. */
	while (store->first_samples.count <= frame->index)
		if (vec_push(&store->first_samples, 0))
			return -ENOMEM;
	first = &store->first_samples.items[frame->index];
	if (!*first) {
		*first = samples->count + 1;
		return vec_push(samples, sample);
	}
	if (samples->items[*first - 1].context != sample.context)
		return count_in(samples, &store->sample_index, context, &sample, false);
	pp_count_add(&samples->items[*first - 1].count, count);
	return 0;
}
