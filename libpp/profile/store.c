/* Interns the objects of a profile, so that parts which share them add up. */
#include "libpp/profile/store.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "libdb/session.h"
#include "libpp/profile/identity.h"

/* The item of @vec, an array of pointers, that @key stands for. A new one is zeroed, and sets
 * *@is_new. Room is made first, so that a failure leaves keys and items in step.
 */
#define find_or_make(keys, vec, key, is_new)                                   \
	({                                                                     \
		__typeof__(*(vec)->items) item_ = NULL;                        \
		uint32_t at_;                                                  \
                                                                               \
		*(is_new) = !intern_find(keys, key, sizeof(*(key)), &at_);     \
		if (!*(is_new)) {                                              \
			item_ = (vec)->items[at_];                             \
		} else if (!vec_reserve(vec, (vec)->count + 1) &&              \
			   (item_ = calloc(1, sizeof(*item_)))) {              \
			if (intern_add(keys, key, sizeof(*(key)), &at_) < 0) { \
				free(item_);                                   \
				item_ = NULL;                                  \
			} else {                                               \
				(vec)->items[(vec)->count++] = item_;          \
			}                                                      \
		}                                                              \
		item_;                                                         \
	})

const char *pp_store_string(struct pp_profile *profile, const char *text)
{
	return intern_string(&profile->store->strings, text ?: "");
}

static const char *format_string(struct pp_profile *profile, const char *format, va_list args)
{
	AUTO_FREE char *text = NULL;

	if (vasprintf(&text, format, args) < 0)
		return text = NULL;
	return pp_store_string(profile, text);
}

const char *pp_profile_string(struct pp_profile *profile, const char *format, ...)
{
	const char *text;
	va_list args;

	va_start(args, format);
	text = format_string(profile, format, args);
	va_end(args);
	return text;
}

int pp_profile_note(struct pp_profile *profile, const char *format, ...)
{
	const char *text;
	uint32_t index;
	va_list args;
	int ret;

	va_start(args, format);
	text = format_string(profile, format, args);
	va_end(args);
	ret = text ? intern_add(&profile->store->notes, &text, sizeof(text), &index) : -ENOMEM;
	return ret > 0 ? vec_push(&profile->notes, text) : ret;
}

void pp_store_progress(const struct pp_profile *profile, const char *format, ...)
{
	char activity[256];
	va_list args;

	if (!profile->options->progress)
		return;
	va_start(args, format);
	vsnprintf(activity, sizeof(activity), format, args);
	va_end(args);
	profile->options->progress(activity);
}

struct pp_event *pp_store_event(struct pp_profile *profile, const struct pp_event *event)
{
	const uint64_t key[] = { (uintptr_t)event->name, event->count, event->unit_mask,
				 event->flags & ~DB_EVENT_SKID };
	bool is_new;
	struct pp_event *found =
		find_or_make(&profile->store->event_keys, &profile->events, &key, &is_new);

	if (found && is_new) {
		*found = *event;
		found->index = profile->events.count - 1;
	}
	if (found)
		found->flags |= event->flags;
	return found;
}

static const char *image_name(struct pp_profile *profile, const struct db_image *record,
			      const char *path)
{
	if (record->kind == DB_IMAGE_UNKNOWN || !*path)
		return pp_store_string(profile, "[unknown]");
	if (record->kind != DB_IMAGE_ANON)
		return pp_store_string(profile, path);
	return pp_profile_string(profile, "%s (tgid:%u range:%#" PRIx64 "-%#" PRIx64 ")", path,
				 record->pid, record->start, record->end);
}

/* Fills in what libsym needs to find the file. False without memory. */
static bool describe_binary(struct pp_profile *profile, const struct db_part *part,
			    struct pp_image *image)
{
	static const enum sym_kind kinds[] = {
		[DB_IMAGE_FILE] = SYM_FILE,
		[DB_IMAGE_VDSO] = SYM_VDSO,
		[DB_IMAGE_KERNEL] = SYM_KERNEL,
		[DB_IMAGE_MODULE] = SYM_MODULE,
	};
	const struct db_image *record = &image->record;
	struct sym_recorded *recorded = &image->recorded;
	const char *release, *vmlinux, *part_path;

	if (record->kind == DB_IMAGE_UNKNOWN || record->kind >= ARRAY_SIZE(kinds))
		return true;
	part_path = db_part_name(part);
	release = db_part_meta(part, DB_META_KERNEL);
	vmlinux = record->kind == DB_IMAGE_KERNEL ? db_part_meta(part, DB_META_VMLINUX) : NULL;
	*recorded = (struct sym_recorded){
		.kind = kinds[record->kind],
		.path = vmlinux ? pp_store_string(profile, vmlinux) : image->name,
		.kept_dir = profile->store->kept_dir,
		.own_kept_dir =
			pp_profile_string(profile, "%.*s" DB_BINARIES,
					  (int)(basename(part_path) - part_path), part_path),
		.kernel_release = release ? pp_store_string(profile, release) : NULL,
	};
	pp_identity_describe(recorded, record);
	return recorded->path;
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
	const struct pp_store *store = profile->store;
	struct pp_image *image;
	bool is_elsewhere;

	if (!record->identity)
		return NULL;
	is_elsewhere = db_part_meta(part, DB_META_RANK) ||
		       strcmp(db_part_meta(part, DB_META_HOST) ?: "", profile->machine.host);
	image = map_get(&store->last_twins, pp_identity_key(record, basename(name)));
	for (; image; image = store->earlier_twins.items[image->index])
		if ((is_elsewhere || image->name == name) &&
		    pp_identity_is_same(&image->record, record))
			return image;
	return NULL;
}

static int add_twin(struct pp_store *store, struct pp_image *image)
{
	uint64_t key = pp_identity_key(&image->record, image->short_name);

	if (vec_push(&store->earlier_twins, map_get(&store->last_twins, key)))
		return -ENOMEM;
	return map_put(&store->last_twins, key, image);
}

struct pp_image *pp_store_image(struct pp_profile *profile, const struct db_part *part, db_id id)
{
	struct {
		const char *name;
		struct db_image record;
	} key = { 0 };
	const char *path = "";
	struct pp_image *image;
	bool is_new;

	if (id) {
		key.record = *db_part_get(part, image, id);
		path = db_part_string(part, key.record.path);
	}
	key.name = image_name(profile, &key.record, path);
	if (!key.name)
		return NULL;
	image = find_twin(profile, part, &key.record, key.name);
	if (image) {
		pp_identity_complete(&image->record, &key.record);
		if (image->recorded.path)
			pp_identity_describe(&image->recorded, &image->record);
		return image;
	}
	key.record.head = (struct db_head){ 0 };
	key.record.path = 0;
	image = find_or_make(&profile->store->image_keys, &profile->images, &key, &is_new);
	if (!image || !is_new)
		return image;
	image->index = profile->images.count - 1;
	image->name = key.name;
	image->short_name = pp_store_string(profile, basename(key.name));
	image->record = key.record;
	if (!image->short_name || !describe_binary(profile, part, image) ||
	    add_twin(profile->store, image) ||
	    vec_push(&profile->store->image_tags, image_tags(profile->spec, image, path)))
		return NULL;
	return image;
}

static bool is_listed(const struct pp_words *names, const struct pp_symbol *symbol)
{
	return pp_words_has(names, symbol->name) || pp_words_has(names, symbol->mangled);
}

struct pp_symbol *pp_store_symbol(struct pp_profile *profile, const struct pp_symbol *symbol)
{
	const struct pp_options *options = profile->options;
	const char *mangled = pp_store_string(profile, symbol->mangled);
	uint8_t kind = symbol->image->record.kind;
	/* A JIT compiles one method many times, to many places. */
	bool moves = kind == DB_IMAGE_JIT || kind == DB_IMAGE_ANON;
	const uint64_t key[] = { symbol->image->index, (uintptr_t)mangled,
				 moves ? 0 : symbol->address, symbol->is_inlined };
	AUTO_FREE char *shown = NULL;
	struct pp_symbol *found;
	bool is_new;

	if (!mangled)
		return NULL;
	found = find_or_make(&profile->store->symbol_keys, &profile->symbols, &key, &is_new);
	if (!found || !is_new)
		return found;
	*found = *symbol;
	found->index = profile->symbols.count - 1;
	found->mangled = mangled;
	shown = sym_demangle(mangled, symbol->is_named ? options->demangle : SYM_DEMANGLE_NONE);
	found->name = shown ? pp_store_string(profile, shown) : NULL;
	if (!found->name)
		return NULL;
	found->is_selected =
		(!options->include_symbols.count || is_listed(&options->include_symbols, found)) &&
		!is_listed(&options->exclude_symbols, found);
	return found;
}

struct pp_location *pp_store_location(struct pp_profile *profile,
				      const struct pp_location *location, bool is_data)
{
	struct pp_store *store = profile->store;
	const uint64_t key[] = { (uint64_t)location->image->index << 2 | is_data << 1 |
					 location->is_return,
				 location->offset, (uintptr_t)location->symbol };
	bool is_new;
	struct pp_location *found =
		find_or_make(&store->location_keys, &store->all_locations, &key, &is_new);

	if (!found || !is_new)
		return found;
	*found = *location;
	found->address = location->offset;
	found->index = is_data ? store->data.count : profile->locations.count;
	if (is_data ? vec_push(&store->data, found) : vec_push(&profile->locations, found))
		return NULL;
	return found;
}

void pp_store_seal(struct pp_store *store)
{
	free(store->frame_index.slots);
	store->frame_index = (struct pp_frame_index){ 0 };
	vec_free(&store->first_samples);
	map_free(&store->sample_index);
	map_free(&store->arc_index);
	map_free(&store->peak_index);
	map_free(&store->waker_index);
	intern_free(&store->location_keys);
}

#define free_pointers(vec)              \
	do {                            \
		vec_for_each(item, vec) \
			free(*item);    \
		vec_free(vec);          \
	} while (0)

static void free_store(struct pp_store *store)
{
	pp_store_seal(store);
	pp_words_free(&store->event_names);
	intern_free(&store->strings);
	intern_free(&store->notes);
	intern_free(&store->event_keys);
	intern_free(&store->image_keys);
	intern_free(&store->symbol_keys);
	intern_free(&store->contexts);
	vec_for_each(job, &store->jobs)
		vec_free(&job->ranks);
	vec_free(&store->jobs);
	vec_free(&store->spans);
	vec_free(&store->session_ids);
	vec_free(&store->image_tags);
	map_free(&store->last_twins);
	vec_free(&store->earlier_twins);
	free_pointers(&store->all_locations);
	vec_free(&store->data);
	free_pointers(&store->frame_blocks);
	map_free(&store->inlined_symbols);
	free(store);
}

void pp_profile_free(struct pp_profile *profile)
{
	if (!profile)
		return;
	vec_for_each(image, &profile->images)
		sym_image_close((*image)->binary);
	free_pointers(&profile->events);
	free_pointers(&profile->images);
	free_pointers(&profile->symbols);
	vec_free(&profile->sessions);
	vec_free(&profile->locations);
	vec_free(&profile->frames);
	vec_free(&profile->columns);
	vec_free(&profile->samples);
	vec_free(&profile->arcs);
	vec_free(&profile->peaks);
	vec_free(&profile->wakers);
	vec_free(&profile->notes);
	if (profile->store)
		free_store(profile->store);
	free(profile);
}
