/* Interns images, so that the parts which sampled one file add up. */
#include <inttypes.h>

#include "libpp/profile/identity.h"
#include "libpp/profile/loader.h"
#include "libutil/text.h"

static const char *const *const system_libraries = TEXT_GLOBS(PP_C_LIBRARY_GLOBS, "\\[vdso\\]");

static const char *image_name(const struct pp_profile *profile, const struct db_image *record,
			      const char *path)
{
	if (record->kind == DB_IMAGE_UNKNOWN || !*path)
		return pp_string(profile, "[unknown]");
	if (record->kind != DB_IMAGE_ANON)
		return pp_string(profile, path);
	return pp_format(profile, "%s (tgid:%u range:%#" PRIx64 "-%#" PRIx64 ")", path, record->pid,
			 record->start, record->end);
}

/* Fills in what libsym needs to find the file. */
static void describe_binary(const struct pp_profile *profile, const struct db_part *part,
			    struct pp_image *image)
{
	static const enum sym_kind kinds[] = {
		[DB_IMAGE_FILE] = SYM_FILE,
		[DB_IMAGE_VDSO] = SYM_VDSO,
		[DB_IMAGE_KERNEL] = SYM_KERNEL,
		[DB_IMAGE_MODULE] = SYM_MODULE,
	};
	const struct db_image *record = &image->record;
	const char *release, *vmlinux, *part_path;

	if (record->kind == DB_IMAGE_UNKNOWN || record->kind >= ARRAY_SIZE(kinds))
		return;
	part_path = db_part_name(part);
	release = db_part_meta(part, DB_META_KERNEL);
	vmlinux = record->kind == DB_IMAGE_KERNEL ? db_part_meta(part, DB_META_VMLINUX) : NULL;
	image->recorded = (struct sym_recorded){
		.kind = kinds[record->kind],
		.path = vmlinux ? pp_string(profile, vmlinux) : image->name,
		.kept_dir = profile->loader->kept_dir,
		.own_kept_dir = pp_format(profile, "%.*s" DB_BINARIES,
					  (int)(basename(part_path) - part_path), part_path),
		.kernel_release = release ? pp_string(profile, release) : NULL,
	};
	pp_identity_describe(&image->recorded, record);
}

static unsigned int image_tags(const struct pp_spec *spec, const struct pp_image *image,
			       const char *path)
{
	static const enum pp_tag tags[] = { PP_TAG_IMAGE, PP_TAG_LIB_IMAGE, PP_TAG_IMAGE_EXCLUDE,
					    PP_TAG_PATH };
	unsigned int named = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		if (pp_spec_names_image(spec, tags[i], image->name) ||
		    pp_spec_names_image(spec, tags[i], image->recorded.path ?: path))
			named |= 1U << tags[i];
	return named;
}

/* The image that stands for the same file, or NULL. Hosts may keep it in different folders. */
static struct pp_image *find_twin(const struct pp_profile *profile, const struct db_part *part,
				  const struct db_image *record, const char *name)
{
	const struct pp_loader *loader = profile->loader;
	struct pp_image *image;
	bool is_elsewhere;

	if (!record->identity)
		return NULL;
	is_elsewhere = db_part_meta(part, DB_META_RANK) ||
		       strcmp(db_part_meta(part, DB_META_HOST) ?: "", profile->machine.host);
	image = map_get(&loader->last_twins, pp_identity_key(record, basename(name)));
	for (; image; image = loader->earlier_twins.items[image->index])
		if ((is_elsewhere || image->name == name) &&
		    pp_identity_is_same(&image->record, record))
			return image;
	return NULL;
}

static void add_twin(struct pp_loader *loader, struct pp_image *image)
{
	uint64_t key = pp_identity_key(&image->record, image->short_name);

	must_push(&loader->earlier_twins, map_get(&loader->last_twins, key));
	must(map_put(&loader->last_twins, key, image));
}

static struct pp_image *intern_image(struct pp_profile *profile, const struct db_part *part,
				     db_id id)
{
	struct pp_loader *loader = profile->loader;
	struct {
		const char *name;
		struct db_image record;
	} key = { 0 };
	const char *path = "";
	struct pp_image *image;
	uint32_t index;

	if (id) {
		key.record = *db_part_get(part, image, id);
		path = db_part_string(part, key.record.path);
	}
	key.name = image_name(profile, &key.record, path);
	image = find_twin(profile, part, &key.record, key.name);
	if (image) {
		pp_identity_complete(&image->record, &key.record);
		if (image->recorded.path)
			pp_identity_describe(&image->recorded, &image->record);
		return image;
	}
	key.record.head = (struct db_head){ 0 };
	key.record.path = 0;
	if (!must(intern_add(&loader->image_keys, &key, sizeof(key), &index)))
		return profile->images.items[index];
	image = must_allocate(struct pp_image, 1);
	image->index = index;
	image->name = key.name;
	image->short_name = pp_string(profile, basename(key.name));
	image->record = key.record;
	image->is_kernel = key.record.kind == DB_IMAGE_KERNEL || key.record.kind == DB_IMAGE_MODULE;
	image->is_system = image->is_kernel || text_matches(system_libraries, image->short_name);
	describe_binary(profile, part, image);
	must_push(&profile->images, image);
	add_twin(loader, image);
	must_push(&loader->image_tags, image_tags(&profile->input->spec, image, path));
	return image;
}

const struct pp_image *pp_load_image(struct pp_profile *profile, const struct db_part *part,
				     db_id id)
{
	struct pp_image *image = intern_image(profile, part, id);
	uint64_t start = id ? db_part_number(part, DB_META_START, 0) : 0;

	if (start && (!image->first_recorded || start < image->first_recorded))
		image->first_recorded = start;
	return image;
}

bool pp_image_is_lost(const struct pp_image *image)
{
	return image->state == PP_BINARY_MISSING || image->state == PP_BINARY_CHANGED;
}

const struct pp_image *pp_image_application(const struct pp_image *image,
					    const struct pp_image *executable, unsigned int split)
{
	uint8_t kind = image->record.kind;

	if (executable->record.kind == DB_IMAGE_UNKNOWN)
		return image;
	/* Code that has no binary makes sense only within its process. */
	if (kind == DB_IMAGE_ANON || kind == DB_IMAGE_JIT || kind == DB_IMAGE_SOURCE)
		return executable;
	return split & (image->is_kernel ? PP_SPLIT_KERNEL : PP_SPLIT_LIBRARY) ? executable : image;
}
