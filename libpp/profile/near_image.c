/* Finds the image that a user meant by the name of a link, such as python3 or libz.so.1. */
#include <ctype.h>

#include "libpp/profile/loader.h"
#include "libutil/text.h"

static bool adds_version(const char *file, const char *typed)
{
	return text_starts_with(file, typed) && !isalpha((unsigned char)file[strlen(typed)]);
}

/* NULL also if some image has that very name. */
static const struct pp_image *find_near(const struct pp_profile *profile, const char *typed)
{
	const struct pp_image *near = NULL;

	vec_for_each(item, &profile->images) {
		const struct pp_image *image = *item;

		if (!strcmp(image->short_name, typed))
			return NULL;
		if (!near && adds_version(image->short_name, typed))
			near = image;
	}
	return near;
}

const char *pp_near_image(const struct pp_profile *profile)
{
	static const enum pp_tag tags[] = { PP_TAG_PATH, PP_TAG_IMAGE, PP_TAG_LIB_IMAGE,
					    PP_TAG_IMAGE_EXCLUDE };

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		vec_for_each(typed, &profile->input->spec.values[tags[i]]) {
			const struct pp_image *near = find_near(profile, *typed);

			if (near)
				return pp_format(
					profile,
					"no image is named '%s'; did you mean '%s'? An image goes by its file's whole name, or a glob",
					*typed, near->short_name);
		}
	return NULL;
}
