/* Names the runs, and loads each from this machine or from the remote one. */
#include "pp/opview/pool.h"

#include <fnmatch.h>
#include <zlib.h>

#include "libdb/session.h"
#include "libutil/file.h"
#include "libutil/text.h"

static char *sessions_of(const struct pp_spec *spec)
{
	const struct pp_words *names = &spec->values[PP_TAG_SESSION];

	return names->count ? pp_words_join(names, ",") : must(strdup(DB_CURRENT));
}

/* Takes @name. One that is there already is dropped. */
static void add_entry(struct view_pool *pool, char *name, const struct pp_spec *spec)
{
	vec_for_each(entry, &pool->entries) {
		if (!strcmp(entry->name, name)) {
			free(name);
			return;
		}
	}
	must_push(&pool->entries, (struct view_entry){ .name = name, .spec = spec });
}

static char *name_of(const struct view_pool *pool, const struct pp_spec *spec)
{
	bool by_session = !pool->options->is_difference || pp_spec_names_only_sessions(spec);

	return by_session ? sessions_of(spec) : pp_words_join(&spec->words, " ");
}

static void forget_entries(struct view_pool *pool)
{
	vec_for_each(entry, &pool->entries)
		free(entry->name);
	vec_free(&pool->entries);
}

static int find_entries(struct view_pool *pool, struct error *err)
{
	const struct options *options = pool->options;
	struct pp_words names = { 0 };
	int ret;

	forget_entries(pool);
	add_entry(pool, name_of(pool, &options->input.spec), &options->input.spec);
	if (options->is_difference)
		add_entry(pool, name_of(pool, &options->baseline), &options->baseline);
	ret = pool->saved ? view_machine_list(&pool->machine, &names, err) : 0;
	vec_for_each(name, &names)
		if (!fnmatch(pool->saved, *name, 0))
			add_entry(pool, must(strdup(*name)), NULL);
	pp_words_free(&names);
	return ret;
}

static struct view_document compress_json(json_object *root)
{
	size_t length;
	const char *text = must(
		json_object_to_json_string_length(root, JSON_C_TO_STRING_NOSLASHESCAPE, &length));
	uLongf size = compressBound(length);
	uint8_t *bytes = must(malloc(size));

	must(compress(bytes, &size, (const Bytef *)text, length));
	return (struct view_document){ .bytes = bytes, .size = size };
}

int view_pool_index(struct view_pool *pool, struct view_document *document, struct error *err)
{
	json_object *root = must(json_object_new_object());
	json_object *list = json_add_array(root, "runs");
	int ret = find_entries(pool, err);

	if (!ret)
		ret = view_add_counters(root, pool->counters, err);
	vec_for_each(entry, &pool->entries)
		json_add_text(list, NULL, entry->name);
	json_add_flag(root, "is_live", pool->is_live);
	json_add_flag(root, "is_difference", pool->options->is_difference);
	json_add_text(root, "remote", pool->machine.remote ?: "");
	if (!ret)
		*document = compress_json(root);
	json_object_put(root);
	return ret;
}

static int fetch(const struct view_pool *pool, const struct pp_spec *spec, const char *dir,
		 bool with_sources, struct error *err)
{
	AUTO_FREE char *sessions = sessions_of(spec);

	return view_machine_fetch(&pool->machine, sessions, with_sources, dir, err);
}

int view_pool_fetch(const struct view_pool *pool, const char *dir, struct error *err)
{
	return fetch(pool, &pool->options->input.spec, dir, !pool->content.no_source, err);
}

static int make_scratch(struct view_pool *pool, struct error *err)
{
	AUTO_FREE char *path = must(text_format("%s/opview-XXXXXX", file_temporary_dir(P_tmpdir)));

	if (!mkdtemp(path))
		return error_sys(err, "cannot create %s", path);
	pool->scratch = path;
	path = NULL;
	return 0;
}

/* Of a comparison's two specifications, a saved session gets only what they have in common. */
static void drop_unshared_tags(struct pp_spec *spec, const struct pp_spec *baseline)
{
	for (enum pp_tag tag = 0; tag < PP_TAG_END; tag++) {
		AUTO_FREE char *own = pp_words_join(&spec->values[tag], ",");
		AUTO_FREE char *other = pp_words_join(&baseline->values[tag], ",");

		if (strcmp(own, other) != 0) {
			spec->values[tag] = (struct pp_words){ 0 };
			spec->numbers[tag].count = 0;
		}
	}
}

static int add_run(struct view_pool *pool, const struct view_entry *entry, bool is_brief,
		   json_object *root, struct error *err)
{
	/* These copies own nothing. */
	struct pp_input input = pool->options->input;
	struct pp_words *sessions = &input.spec.values[PP_TAG_SESSION];
	struct view_content content = pool->content;
	char *names[] = { entry->name, NULL };

	content.is_brief = is_brief;
	input.session_dir = (char *)pool->machine.session_dir;
	if (!entry->spec && pool->options->is_difference)
		drop_unshared_tags(&input.spec, &pool->options->baseline);
	if (entry->spec)
		input.spec = *entry->spec;
	else
		*sessions = (struct pp_words){ .items = names, .count = 1 };
	if (pool->machine.remote) {
		int ret = pool->scratch ? 0 : make_scratch(pool, err);

		if (!ret)
			ret = fetch(pool, &input.spec, pool->scratch,
				    !is_brief && !content.no_source, err);
		if (ret)
			return ret;
		input.session_dir = pool->scratch;
		*sessions = (struct pp_words){ 0 };
	}
	return view_run_add(root, &input, &pool->options->filter, &content, err);
}

int view_pool_run(struct view_pool *pool, const struct view_entry *entry, bool is_brief,
		  bool must_load, struct view_document *document, struct error *err)
{
	json_object *root = must(json_object_new_object());
	int ret = add_run(pool, entry, is_brief, root, err);

	if (ret && ret != -EHOSTUNREACH && !must_load) {
		view_json_add_problem(root, err);
		ret = 0;
	}
	if (!ret)
		*document = compress_json(root);
	json_object_put(root);
	return ret;
}

void view_pool_free(struct view_pool *pool)
{
	struct error ignored;

	forget_entries(pool);
	if (pool->scratch)
		file_remove_tree(AT_FDCWD, pool->scratch, &ignored);
	free(pool->scratch);
}
