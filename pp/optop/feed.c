/* Keeps the last few seconds of a growing profile beside the whole of it. */
#include "pp/optop/feed.h"

void feed_close(struct feed *feed)
{
	if (feed->follower)
		pp_follower_free(feed->follower);
	else
		pp_profile_free((struct pp_profile *)feed->profile);
	feed->follower = NULL;
	feed->profile = NULL;
	vec_free(&feed->recent);
	vec_free(&feed->batches);
}

static int load(struct feed *feed, struct error *err)
{
	struct pp_profile *profile;
	int ret = pp_profile_load(&profile, feed->input, &feed->needs, err);

	if (ret)
		return ret;
	feed_close(feed);
	feed->profile = profile;
	return 0;
}

int feed_open(struct feed *feed, bool must_follow, struct error *err)
{
	struct pp_follower *follower;
	int ret;

	if (feed->input->since.kind || feed->input->until.kind)
		return load(feed, err);
	ret = pp_follower_open(&follower, feed->input, &feed->needs, err);
	if (ret)
		return ret;
	if (!must_follow && !pp_follower_is_written(follower)) {
		pp_follower_free(follower);
		return load(feed, err);
	}
	/* What is there already may be of any age, so it is not recent. */
	ret = pp_follower_read(follower, NULL, err);
	if (ret) {
		pp_follower_free(follower);
		return ret;
	}
	feed_close(feed);
	feed->follower = follower;
	feed->profile = pp_follower_profile(follower);
	feed->read_at = clock_ns(CLOCK_MONOTONIC);
	feed->read_at_clock = clock_ns(CLOCK_REALTIME);
	return 0;
}

/* The newest batch stays, however long it took. Readings come a little late, hence the tenth. */
static void forget_old_batches(struct feed *feed)
{
	uint64_t oldest = feed->window_ns + feed->window_ns / 10;
	size_t batches = 0, samples = 0;

	while (batches + 1 < feed->batches.count &&
	       feed->read_at - feed->batches.items[batches].since > oldest)
		samples += feed->batches.items[batches++].size;
	feed->batches.count -= batches;
	memmove(feed->batches.items, feed->batches.items + batches,
		feed->batches.count * sizeof(struct feed_batch));
	feed->recent.count -= samples;
	if (samples)
		memmove(feed->recent.items, feed->recent.items + samples,
			feed->recent.count * sizeof(struct pp_sample));
}

int feed_read(struct feed *feed, struct error *err)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	size_t before = feed->recent.count;
	int ret = pp_follower_read(feed->follower, &feed->recent, err);

	must_push(&feed->batches, (struct feed_batch){ .since = feed->read_at,
						       .size = feed->recent.count - before });
	feed->read_at = now;
	feed->read_at_clock = clock_ns(CLOCK_REALTIME);
	forget_old_batches(feed);
	return ret;
}

int feed_provide(struct feed *feed, const struct pp_keys *keys, struct error *err)
{
	struct pp_needs before = feed->needs;
	int ret;

	pp_keys_add_needs(keys, &feed->needs);
	if (feed->needs.label_count == before.label_count &&
	    (!feed->follower || feed->needs.keys_of_stacks == before.keys_of_stacks))
		return 0;
	ret = feed_open(feed, feed->follower, err);
	if (ret)
		feed->needs = before;
	return ret;
}

double feed_seconds(const struct feed *feed, bool of_window)
{
	uint64_t ns = feed->profile->duration;

	if (of_window)
		ns = feed->read_at - feed->batches.items[0].since;
	else if (feed->follower && feed->profile->start)
		ns = feed->read_at_clock - MIN(feed->read_at_clock, feed->profile->start);
	return (double)ns / NS_PER_SEC;
}
