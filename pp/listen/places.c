/* A short list of marks, bounded in number, size and age. */
#include "pp/listen/places.h"

#include <sys/stat.h>

#include "libutil/must.h"

#define MOST_PLACES 32
#define MOST_BYTES (256 << 20)

/* Returns its mark. */
static int remove_at(struct places *places, size_t index)
{
	int mark = places->items[index].mark;

	places->count--;
	memmove(&places->items[index], &places->items[index + 1],
		(places->count - index) * sizeof(*places->items));
	return mark;
}

static uint64_t bytes_in(const struct places *places)
{
	struct stat status;
	uint64_t bytes = 0;

	vec_for_each(place, places)
		if (!fstat(place->mark, &status))
			bytes += status.st_size;
	return bytes;
}

void places_put(struct places *places, struct place place)
{
	must_push(places, place);
	while (places->count > MOST_PLACES || bytes_in(places) > MOST_BYTES)
		close(remove_at(places, 0));
}

int places_take(struct places *places, uint64_t client)
{
	for (size_t i = places->count; i--;)
		if (places->items[i].client == client)
			return remove_at(places, i);
	return -1;
}

void places_expire(struct places *places, uint64_t now)
{
	for (size_t i = places->count; i--;)
		if (places->items[i].expires <= now)
			close(remove_at(places, i));
}
