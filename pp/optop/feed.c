/* Keeps the last few seconds of a growing profile beside the whole of it. */
#include "pp/optop/feed.h"

#define WORTH_SHEDDING (1 << 20)

static void free_readings(struct pp_recall *readings)
{
	vec_for_each(news, readings)
		pp_news_free(news);
	vec_free(readings);
}

static void free_profile(struct feed *feed)
{
	if (feed->profile && !feed->first_start)
		feed->first_start = feed->profile->start;
	if (feed->follower)
		pp_follower_free(feed->follower);
	else
		pp_profile_free((struct pp_profile *)feed->profile);
	feed->follower = NULL;
	feed->profile = NULL;
	feed->has_read_on = false;
	free_readings(&feed->readings);
}

void feed_close(struct feed *feed)
{
	free_profile(feed);
	vec_free(&feed->spans);
	vec_free(&feed->recent);
}

static int load(struct feed *feed, struct error *err)
{
	struct pp_profile *profile;
	int ret = pp_profile_load(&profile, feed->input, &feed->needs, err);

	if (ret)
		return ret;
	feed_close(feed);
	feed->profile = profile;
	feed->extent = (struct feed_extent){ 0 };
	return 0;
}

/* Forgets the @count oldest readings, and gathers the samples of the rest. */
static void move_window(struct feed *feed, size_t count)
{
	size_t kept = feed->readings.count - count;

	for (size_t i = 0; i < count; i++)
		pp_news_free(&feed->readings.items[i]);
	for (size_t i = 0; i < kept; i++) {
		feed->readings.items[i] = feed->readings.items[count + i];
		feed->spans.items[i] = feed->spans.items[count + i];
	}
	feed->readings.count = feed->spans.count = kept;
	feed->recent.count = 0;
	vec_for_each(news, &feed->readings)
		vec_for_each(sample, &news->samples)
			must_push(&feed->recent, *sample);
}

/* Without their samples, which are of the old profile. */
static struct pp_recall copy_readings(const struct pp_recall *readings)
{
	struct pp_recall copy = { 0 };

	vec_for_each(news, readings) {
		struct pp_news same = { 0 };

		vec_for_each(growth, &news->growth)
			must_push(&same.growth, *growth);
		must_push(&copy, same);
	}
	return copy;
}

/* A reading whose file has gone would show too little, so the window begins after it. */
static size_t count_to_last_incomplete(const struct pp_recall *readings)
{
	size_t count = 0;

	vec_for_each(news, readings)
		if (news->samples.count < news->growth.count)
			count = news - readings->items + 1;
	return count;
}

/* Takes @follower. What it finds beyond the window's readings may be of any age. */
static int follow(struct feed *feed, struct pp_follower *follower, struct error *err)
{
	struct pp_recall readings = copy_readings(&feed->readings);
	int ret = pp_follower_catch_up(follower, feed->extent.only_written, &readings, err);

	if (ret) {
		free_readings(&readings);
		pp_follower_free(follower);
		return ret;
	}
	free_profile(feed);
	feed->follower = follower;
	feed->profile = pp_follower_profile(follower);
	feed->readings = readings;
	feed->read_at = clock_ns(CLOCK_MONOTONIC);
	feed->read_at_clock = clock_ns(CLOCK_REALTIME);
	vec_for_each(span, &feed->spans)
		span->ended_before = 0;
	move_window(feed, count_to_last_incomplete(&readings));
	return 0;
}

int feed_open(struct feed *feed, bool must_follow, struct error *err)
{
	struct pp_needs needs = feed->needs;
	struct pp_follower *follower;
	int ret;

	if (pp_input_has_time_range(feed->input))
		return load(feed, err);
	needs.only_functions = feed->extent.only_functions;
	ret = pp_follower_open(&follower, feed->input, &needs, err);
	if (ret)
		return ret;
	if (must_follow || pp_follower_is_written(follower))
		return follow(feed, follower, err);
	pp_follower_free(follower);
	return load(feed, err);
}

/* The newest reading stays, however long it took. They come a little late, hence the tenth. */
static size_t count_old_readings(const struct feed *feed)
{
	uint64_t oldest = feed->window_ns + feed->window_ns / 10;
	size_t count = 0;

	while (count + 1 < feed->spans.count &&
	       feed->read_at - feed->spans.items[count].since > oldest)
		count++;
	return count;
}

int feed_read(struct feed *feed, struct error *err)
{
	const struct feed_span span = { .since = feed->read_at,
					.until = clock_ns(CLOCK_MONOTONIC),
					.ended_before = pp_follower_ended_bytes(feed->follower) };
	struct pp_news news = { 0 };
	int ret = pp_follower_read(feed->follower, &news, err);

	must_push(&feed->readings, news);
	must_push(&feed->spans, span);
	feed->has_read_on = true;
	feed->read_at = span.until;
	feed->read_at_clock = clock_ns(CLOCK_REALTIME);
	move_window(feed, count_old_readings(feed));
	return ret;
}

void feed_stop_clock(struct feed *feed)
{
	feed->stopped_at = pp_follower_last_moment(feed->follower);
}

int feed_start_afresh(struct feed *feed, struct error *err)
{
	int ret;

	move_window(feed, feed->readings.count);
	ret = feed_open(feed, true, err);
	feed->first_start = feed->stopped_at = 0;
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

bool feed_covers(const struct feed *feed, struct feed_extent extent)
{
	return (extent.only_functions || !feed->extent.only_functions) &&
	       (extent.only_written || !feed->extent.only_written);
}

static int change_extent(struct feed *feed, struct feed_extent extent, struct error *err)
{
	struct feed_extent before = feed->extent;
	int ret;

	feed->extent = extent;
	ret = feed_open(feed, true, err);
	if (ret)
		feed->extent = before;
	return ret;
}

int feed_widen(struct feed *feed, struct feed_extent extent, struct error *err)
{
	extent.only_functions &= feed->extent.only_functions;
	extent.only_written &= feed->extent.only_written;
	return change_extent(feed, extent, err);
}

void feed_shed_past(struct feed *feed)
{
	const struct feed_extent extent = { .only_functions = feed->extent.only_functions,
					    .only_written = true };
	struct error ignored;

	if (feed->spans.items[0].ended_before >= WORTH_SHEDDING)
		change_extent(feed, extent, &ignored);
}

double feed_seconds(const struct feed *feed, bool of_window)
{
	uint64_t end = feed->stopped_at ?: feed->read_at_clock, ns = 0;

	if (of_window)
		vec_for_each(span, &feed->spans)
			ns += span->until - span->since;
	else if (feed->follower && feed->profile->start)
		ns = end - MIN(end, feed->profile->start);
	else
		ns = feed->profile->duration;
	return (double)ns / NS_PER_SEC;
}
