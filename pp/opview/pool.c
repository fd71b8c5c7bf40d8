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

	return names->count ? pp_words_join(names, ",") : strdup(DB_CURRENT);
}

/* Takes @name, which is NULL after a lack of memory. A name that is there already is dropped. */
static int add_entry(struct view_pool *pool, char *name, const struct pp_spec *spec)
{
	bool is_known = false;

	vec_for_each(entry, &pool->entries)
		is_known |= name && !strcmp(entry->name, name);
	if (name && !is_known && !vec_push(&pool->entries, (struct view_entry){ name, spec }))
		return 0;
	free(name);
	return is_known ? 0 : -ENOMEM;
}

static char *name_of(const struct view_pool *pool, const struct pp_spec *spec)
{
	bool by_session = !pool->options->is_difference ||
			  spec->words.count == !!spec->values[PP_TAG_SESSION].count;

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
	const struct pp_options *options = pool->options;
	struct pp_words names = { 0 };
	int ret;

	forget_entries(pool);
	if (add_entry(pool, name_of(pool, &options->spec), &options->spec) ||
	    (options->is_difference &&
	     add_entry(pool, name_of(pool, &options->baseline), &options->baseline)))
		return error_nomem(err);
	ret = pool->saved ? view_machine_list(&pool->machine, &names, err) : 0;
	vec_for_each(name, &names)
		if (!ret && !fnmatch(pool->saved, *name, 0) && add_entry(pool, strdup(*name), NULL))
			ret = error_nomem(err);
	pp_words_free(&names);
	return ret;
}

/* Frees @json. @ret is what came of building it. */
static int compress_json(struct pp_json *json, int ret, struct view_document *document,
			 struct error *err)
{
	size_t length = 0;
	const char *text = ret || json->failed ?
				   NULL :
				   json_object_to_json_string_length(
					   json->root, JSON_C_TO_STRING_NOSLASHESCAPE, &length);
	uLongf size = compressBound(length);

	document->bytes = text ? malloc(size) : NULL;
	if (!ret &&
	    (!document->bytes || compress(document->bytes, &size, (const Bytef *)text, length)))
		ret = error_nomem(err);
	document->size = size;
	json_object_put(json->root);
	return ret;
}

int view_pool_index(struct view_pool *pool, struct view_document *document, struct error *err)
{
	struct pp_json json = { .root = json_object_new_object() };
	json_object *list = pp_json_add(&json, json.root, "runs", json_object_new_array());
	int ret = find_entries(pool, err) ?: view_add_counters(&json, pool->counters, err);

	vec_for_each(entry, &pool->entries)
		pp_json_add_text(&json, list, NULL, entry->name);
	pp_json_add(&json, json.root, "is_live", json_object_new_boolean(pool->is_live));
	pp_json_add(&json, json.root, "is_difference",
		    json_object_new_boolean(pool->options->is_difference));
	pp_json_add_text(&json, json.root, "remote", pool->machine.remote ?: "");
	return compress_json(&json, ret, document, err);
}

static int fetch(const struct view_pool *pool, const struct pp_spec *spec, const char *dir,
		 bool with_sources, struct error *err)
{
	AUTO_FREE char *sessions = sessions_of(spec);

	if (!sessions)
		return error_nomem(err);
	return view_machine_fetch(&pool->machine, sessions, with_sources, dir, err);
}

int view_pool_fetch(const struct view_pool *pool, const char *dir, struct error *err)
{
	return fetch(pool, &pool->options->spec, dir, !pool->content.no_source, err);
}

static int make_scratch(struct view_pool *pool, struct error *err)
{
	AUTO_FREE char *path = text_format("%s/opview-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);

	if (!path)
		return error_nomem(err);
	if (!mkdtemp(path))
		return error_sys(err, "cannot create %s", path);
	pool->scratch = path;
	path = NULL;
	return 0;
}

static int add_run(struct view_pool *pool, const struct view_entry *entry, bool is_brief,
		   struct pp_json *json, struct error *err)
{
	/* These copies own nothing. */
	struct pp_options options = *pool->options;
	struct pp_words *sessions = &options.spec.values[PP_TAG_SESSION];
	struct view_content content = pool->content;
	char *names[] = { entry->name, NULL };

	content.is_brief = is_brief;
	options.session_dir = (char *)pool->machine.session_dir;
	if (entry->spec)
		options.spec = *entry->spec;
	else
		*sessions = (struct pp_words){ .items = names, .count = 1 };
	if (pool->machine.remote) {
		int ret = pool->scratch ? 0 : make_scratch(pool, err);

		ret = ret   ?:
			      fetch(pool, &options.spec, pool->scratch,
				    !is_brief && !content.no_source, err);
		if (ret)
			return ret;
		options.session_dir = pool->scratch;
		*sessions = (struct pp_words){ 0 };
	}
	return view_run_add(json, &options, &content, err);
}

int view_pool_run(struct view_pool *pool, const struct view_entry *entry, bool is_brief,
		  bool must_load, struct view_document *document, struct error *err)
{
	struct pp_json json = { .root = json_object_new_object() };
	int ret = add_run(pool, entry, is_brief, &json, err);

	if (ret && !must_load) {
		view_json_add_problem(&json, json.root, err);
		ret = 0;
	}
	return compress_json(&json, ret, document, err);
}

void view_pool_free(struct view_pool *pool)
{
	struct error ignored;

	forget_entries(pool);
	if (pool->scratch)
		file_remove_tree(AT_FDCWD, pool->scratch, &ignored);
	free(pool->scratch);
}
