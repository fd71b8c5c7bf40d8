/* Sample files are told by their names, which no other recording has. */
#include "libpp/profile/turnover.h"

#include "libpp/profile/loader.h"
#include "libutil/file.h"
#include "libutil/text.h"

struct census {
	const struct intern *known;
	struct pp_turnover turnover;
};

static int count_part(int dir, const char *name, void *ctx, struct error *err)
{
	struct census *census = ctx;

	if (!text_ends_with(name, DB_PART_SUFFIX))
		return 0;
	if (!intern_find(census->known, name, strlen(name), &(uint32_t){ 0 }))
		census->turnover.added++;
	else if (census->turnover.gone)
		census->turnover.gone--;
	return 0;
}

struct pp_turnover pp_turnover_count(const struct pp_profile *profile)
{
	const struct intern *known = &profile->loader->part_names;
	struct census census = { .known = known, .turnover.gone = intern_count(known) };
	struct error ignored;

	vec_for_each(session, &profile->sessions)
		file_for_each(AT_FDCWD, *session, count_part, &census, &ignored);
	return census.turnover;
}
