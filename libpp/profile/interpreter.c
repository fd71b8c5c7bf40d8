/* Chooses between an interpreter's frames and its language's. */
#include "libpp/profile/interpreter.h"

bool pp_frame_is_left_out(const struct pp_profile *profile, const struct db_part *part, db_id id)
{
	const struct db_frame *frame = db_part_get(part, frame, id);

	if (profile->needs.machine_code)
		return db_part_get(part, image, frame->image)->kind == DB_IMAGE_SOURCE;
	return frame->flags & DB_FRAME_INTERPRETER && !profile->input->interpreter_frames;
}

db_id pp_frame_leaf(const struct pp_profile *profile, const struct db_part *part, db_id id)
{
	db_id leaf = id;

	while (leaf && pp_frame_is_left_out(profile, part, leaf))
		leaf = db_part_caller(part, leaf);
	return leaf ?: id;
}

bool pp_profile_has_python(const struct pp_profile *profile)
{
	vec_for_each(image, &profile->images)
		if ((*image)->record.kind == DB_IMAGE_SOURCE)
			return true;
	return false;
}

bool pp_profile_hides_interpreter(const struct pp_profile *profile)
{
	return !profile->input->interpreter_frames && pp_profile_has_python(profile);
}
