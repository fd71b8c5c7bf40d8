/* One row for each key of --by. */
#include "libpp/query/keys.h"

#include <inttypes.h>

#include "libpp/profile/places.h"
#include "libpp/profile/store.h"

/* What a value is made of, and so how it is shown. */
enum form {
	NAME,
	PATH,
	ID,
	FILE_ONLY,
	FILE_AND_LINE,
	ADDRESS,
	TIME,
	DATA, /* the number is the address of a struct pp_location, unless there is a text */
	CACHE_LINE
};

static const char *const activity_names[] = {
	[PP_COMPUTATION] = "computation", [PP_MPI] = "mpi", [PP_OPENMP] = "openmp"
};

static bool is_wait(const struct pp_context *context)
{
	return context->event->flags & DB_EVENT_WAITS;
}

typedef struct pp_key_value value_fn(const struct pp_sample *sample);

#define VALUE(name, text, number)                                                           \
	static struct pp_key_value name(const struct pp_sample *sample)                     \
	{                                                                                   \
		__attribute__((unused)) const struct pp_context *context = sample->context; \
		__attribute__((unused)) const struct pp_location *location =                \
			sample->frame->location;                                            \
                                                                                            \
		return (struct pp_key_value){ text, number };                               \
	}

VALUE(event_of, context->event->label, 0)
VALUE(host_of, context->host, 0)
VALUE(rank_of, NULL, context->rank)
VALUE(process_of, context->process_name, 0)
VALUE(pid_of, NULL, context->pid)
VALUE(thread_of, context->thread_name, 0)
VALUE(tid_of, NULL, context->tid)
VALUE(cpu_of, NULL, context->cpu)
VALUE(image_of, location->image->name, 0)
VALUE(symbol_of, location->symbol->name, 0)
VALUE(address_of, NULL, location->address)
VALUE(data_of, context->data ? context->data->symbol->name : NULL, 0)
VALUE(region_of, context->region, 0)
VALUE(time_of, NULL, context->time)
VALUE(wait_of, pp_wait_name(is_wait(context) ? context->wait : PP_RUNNING), 0)
VALUE(object_of, context->file, is_wait(context) ? (uintptr_t)context->data : 0)
VALUE(variable_of, NULL, (uintptr_t)context->data)
VALUE(latency_of, NULL, context->latency ? 1U << (31 - __builtin_clz(context->latency)) : DB_ANY)
VALUE(level_of, context->level, 0)
VALUE(activity_of, activity_names[sample->frame->activity], 0)
VALUE(application_of, context->application->name, 0)
VALUE(function_of, NULL, location->symbol->index)

static struct pp_key_value line_of(const struct pp_sample *sample)
{
	struct sym_line line = pp_location_line(sample->frame->location);

	return (struct pp_key_value){ line.file, line.line };
}

static const struct key {
	const char *name; /* NULL if --by does not offer it */
	value_fn *value;
	enum form form;
	unsigned int needs; /* enum pp_load_flags */
	bool in_ticks; /* the counts by time that every session has keep it apart */
	unsigned int implies; /* PP_BY() bits */
} keys[PP_KEY_END] = {
	[PP_KEY_EVENT] = { "event", event_of, NAME, 0, true, 0 },
	[PP_KEY_HOST] = { "host", host_of, NAME, PP_LOAD_HOST, true, 0 },
	[PP_KEY_RANK] = { "rank", rank_of, ID, PP_LOAD_RANK, true, 0 },
	[PP_KEY_PROCESS] = { "process", process_of, NAME, 0, true, 0 },
	[PP_KEY_PID] = { "pid", pid_of, ID, PP_LOAD_PROCESS, true, 0 },
	[PP_KEY_THREAD] = { "thread", thread_of, NAME, PP_LOAD_THREAD, true, PP_BY(TID) },
	[PP_KEY_TID] = { "tid", tid_of, ID, PP_LOAD_THREAD, true, 0 },
	[PP_KEY_CPU] = { "cpu", cpu_of, ID, PP_LOAD_CPU, false, 0 },
	[PP_KEY_IMAGE] = { "image", image_of, PATH, 0, false, 0 },
	[PP_KEY_SYMBOL] = { "symbol", symbol_of, NAME, PP_LOAD_SYMBOLS, false, 0 },
	[PP_KEY_FILE] = { "file", line_of, FILE_ONLY, PP_LOAD_SYMBOLS, false, 0 },
	[PP_KEY_LINE] = { "line", line_of, FILE_AND_LINE, PP_LOAD_SYMBOLS, false, 0 },
	[PP_KEY_ADDRESS] = { "address", address_of, ADDRESS, PP_LOAD_SYMBOLS, false, PP_BY(IMAGE) },
	[PP_KEY_DATA] = { "data", data_of, NAME, PP_LOAD_DATA, false, 0 },
	[PP_KEY_REGION] = { "region", region_of, NAME, PP_LOAD_REGION, false, 0 },
	[PP_KEY_TIME] = { "time", time_of, TIME, PP_LOAD_TIME, true, 0 },
	[PP_KEY_WAIT] = { "wait", wait_of, NAME, PP_LOAD_WAITS, false, 0 },
	[PP_KEY_OBJECT] = { "object", object_of, DATA, PP_LOAD_WAITS, false, 0 },
	[PP_KEY_VARIABLE] = { "variable", variable_of, DATA, PP_LOAD_DATA, false, 0 },
	[PP_KEY_CACHE_LINE] = { "cache-line", variable_of, CACHE_LINE, PP_LOAD_DATA, false, 0 },
	[PP_KEY_LATENCY] = { "latency", latency_of, ID, PP_LOAD_LATENCY, false, 0 },
	[PP_KEY_LEVEL] = { "level", level_of, NAME, PP_LOAD_LATENCY, false, 0 },
	[PP_KEY_ACTIVITY] = { "activity", activity_of, NAME, PP_LOAD_ACTIVITY, false, 0 },
	[PP_KEY_APPLICATION] = { "application", application_of, PATH, 0, false, 0 },
	[PP_KEY_FUNCTION] = { NULL, function_of, ID, PP_LOAD_SYMBOLS, false, 0 },
};

void pp_key_list_add(struct pp_key_list *list, enum pp_key key)
{
	if (!(list->set & 1U << key))
		list->items[list->count++] = key;
	list->set |= 1U << key;
}

static int unknown_key(const char *name, struct error *err)
{
	char names[384] = "", *end = names;

	for (enum pp_key key = 0; key < PP_KEY_END && keys[key].name; key++)
		end = stpcpy(stpcpy(end, key ? ", " : ""), keys[key].name);
	error_format(err, 0, "--by: unknown key '%s'", name);
	error_remedy(err, "Choose among %s.", names);
	return -EINVAL;
}

int pp_key_list_parse(struct pp_key_list *list, const char *names, struct error *err)
{
	struct pp_words words = { 0 };
	int ret = pp_words_split(&words, names) ? error_nomem(err) : 0;
	unsigned int implied = 0;

	if (!ret && !words.count)
		ret = unknown_key(names, err);
	for (size_t i = 0; !ret && i < words.count; i++) {
		enum pp_key key = 0;

		while (keys[key].name && strcmp(keys[key].name, words.items[i]))
			key++;
		if (!keys[key].name)
			ret = unknown_key(words.items[i], err);
		pp_key_list_add(list, key);
		implied |= keys[key].implies;
	}
	for (enum pp_key key = 0; key < PP_KEY_END; key++)
		if (implied & 1U << key)
			pp_key_list_add(list, key);
	pp_words_free(&words);
	return ret;
}

unsigned int pp_key_list_flags(const struct pp_key_list *list)
{
	unsigned int flags = PP_LOAD_TICKS;

	for (size_t i = 0; i < list->count; i++) {
		flags |= keys[list->items[i]].needs;
		if (!keys[list->items[i]].in_ticks)
			flags &= ~PP_LOAD_TICKS;
	}
	return flags;
}

struct pp_field pp_key_field(enum pp_key key)
{
	static const enum pp_field_type types[] = {
		[NAME] = PP_FIELD_TEXT,	      [PATH] = PP_FIELD_PATH,
		[ID] = PP_FIELD_INTEGER,      [FILE_ONLY] = PP_FIELD_PATH,
		[ADDRESS] = PP_FIELD_TEXT,    [FILE_AND_LINE] = PP_FIELD_PATH,
		[TIME] = PP_FIELD_REAL,	      [DATA] = PP_FIELD_TEXT,
		[CACHE_LINE] = PP_FIELD_TEXT,
	};

	return (struct pp_field){ .name = keys[key].name, .type = types[keys[key].form] };
}

/* Memory that has no file is its process's own. */
static int name_data(enum form form, struct pp_profile *profile, const struct pp_location *data,
		     struct pp_key_value *value)
{
	const struct db_image *record = &data->image->record;

	value->number = record->pid;
	if (form == DATA)
		value->text = pp_data_name(profile, data);
	else
		value->text = pp_profile_string(
			profile, "%s%s0x%" PRIx64,
			record->kind == DB_IMAGE_FILE ? data->image->short_name : "",
			record->kind == DB_IMAGE_FILE ? ":" : "", pp_data_line(profile, data));
	return value->text ? 0 : -ENOMEM;
}

int pp_key_value(enum pp_key key, struct pp_profile *profile, const struct pp_sample *sample,
		 struct pp_key_value *value)
{
	enum form form = keys[key].form;

	*value = keys[key].value(sample);
	if ((form == DATA || form == CACHE_LINE) && !value->text && value->number)
		return name_data(form, profile, sample->context->data, value);
	if (form == FILE_ONLY)
		value->number = 0;
	/* Each binary has its own copy of a source's path. */
	if ((form == FILE_ONLY || form == FILE_AND_LINE) && value->text &&
	    !(value->text = pp_store_string(profile, value->text)))
		return -ENOMEM;
	return 0;
}

int pp_key_cell(enum pp_key key, struct pp_profile *profile, const struct pp_sample *sample,
		struct pp_cell *cell)
{
	struct pp_key_value value;

	if (pp_key_value(key, profile, sample, &value))
		return -ENOMEM;
	switch (keys[key].form) {
	case ID:
		*cell = value.number == DB_ANY ? PP_NO_CELL : PP_INTEGER(value.number);
		return 0;
	case TIME:
		*cell = PP_REAL((double)(value.number - profile->start) / NS_PER_SEC);
		return 0;
	case DATA:
		*cell = value.text ? PP_TEXT(value.text) : PP_NO_CELL;
		return 0;
	case ADDRESS:
		value.text = pp_profile_string(profile, "0x%" PRIx64, value.number);
		break;
	default:
		if (!value.text || !*value.text)
			value.text = "[unknown]";
		else if (keys[key].form == FILE_AND_LINE)
			value.text =
				pp_profile_string(profile, "%s:%" PRIu64, value.text, value.number);
	}
	*cell = PP_TEXT(value.text);
	return value.text ? 0 : -ENOMEM;
}

const char *pp_key_text(enum pp_key key, struct pp_profile *profile, const struct pp_sample *sample)
{
	struct pp_cell cell;

	if (pp_key_cell(key, profile, sample, &cell))
		return NULL;
	if (!cell.has_value)
		return "[unknown]";
	if (keys[key].form == ID)
		return pp_profile_string(profile, "%s %" PRIu64, keys[key].name, cell.integer);
	if (keys[key].form == TIME)
		return pp_profile_string(profile, "%.3f s", cell.real);
	return cell.text;
}
