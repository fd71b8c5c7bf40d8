/* Writes a table, and the facts of its profile, as JSON. */
#include "libpp/query/json.h"

#include "libdb/session.h"
#include "libutil/text.h"

/* Rises only when a member goes away or changes its meaning. */
#define SCHEMA_VERSION 1

json_object *pp_json_add(struct pp_json *json, json_object *parent, const char *name,
			 json_object *value)
{
	if (parent && value &&
	    !(name ? json_object_object_add(parent, name, value) :
		     json_object_array_add(parent, value)))
		return value;
	json_object_put(value);
	json->failed = true;
	return NULL;
}

void pp_json_add_text(struct pp_json *json, json_object *parent, const char *name, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	pp_json_add(json, parent, name, printable ? json_object_new_string(printable) : NULL);
}

int pp_json_finish(struct pp_json *json, FILE *out, int flags)
{
	const char *text = json->failed ?
				   NULL :
				   json_object_to_json_string_ext(
					   json->root, flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (text)
		fprintf(out, "%s\n", text);
	json_object_put(json->root);
	return text ? 0 : -ENOMEM;
}

static void add_integer(struct pp_json *json, json_object *parent, const char *name, uint64_t value)
{
	pp_json_add(json, parent, name, json_object_new_uint64(value));
}

void pp_json_add_real(struct pp_json *json, json_object *parent, const char *name, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.10g", value);
	pp_json_add(json, parent, name, json_object_new_double_s(value, text));
}

static void add_flag(struct pp_json *json, json_object *parent, const char *name, bool value)
{
	pp_json_add(json, parent, name, json_object_new_boolean(value));
}

static void add_losses(struct pp_json *json, json_object *parent, const uint64_t *losses)
{
	json_object *object = pp_json_add(json, parent, "losses", json_object_new_object());

	for (enum db_loss cause = 0; cause <= DB_LOSS_END; cause++)
		if (losses[cause])
			add_integer(json, object, db_loss_name(cause)->key, losses[cause]);
}

static void add_event(struct pp_json *json, json_object *events, const struct pp_event *event)
{
	json_object *object = pp_json_add(json, events, NULL, json_object_new_object());
	bool is_timer = event->flags & DB_EVENT_TIMER;

	pp_json_add_text(json, object, "event", event->label);
	pp_json_add_text(json, object, "name", event->name);
	pp_json_add_text(json, object, "description", event->description);
	add_integer(json, object, event->flags & DB_EVENT_FREQUENCY ? "frequency" : "period",
		    event->count);
	add_integer(json, object, "unit_mask", event->unit_mask);
	add_flag(json, object, "kernel", event->flags & DB_EVENT_KERNEL);
	add_flag(json, object, "user", event->flags & DB_EVENT_USER);
	add_flag(json, object, "skid", event->flags & DB_EVENT_SKID);
	pp_json_add_text(json, object, "unit",
			 event->flags & DB_EVENT_NANOSECONDS ? "nanoseconds" :
			 is_timer			     ? "samples" :
							       "events");
	add_integer(json, object, "samples", event->samples);
	add_integer(json, object, "weight", event->weight);
	pp_json_add_real(json, object, "scale", pp_event_scale(event));
	add_losses(json, object, event->losses);
}

void pp_json_add_profile(struct pp_json *json, const char *name, const struct pp_profile *profile)
{
	json_object *object = pp_json_add(json, json->root, name, json_object_new_object());
	const struct pp_machine *machine = &profile->machine;
	json_object *list = pp_json_add(json, object, "sessions", json_object_new_array());

	vec_for_each(session, &profile->sessions)
		pp_json_add_text(json, list, NULL, *session);
	pp_json_add_text(json, object, "command", machine->command);
	pp_json_add_text(json, object, "host", machine->host);
	pp_json_add_text(json, object, "arch", machine->arch);
	pp_json_add_text(json, object, "kernel", machine->kernel);
	pp_json_add_text(json, object, "cpu", machine->cpu_model);
	pp_json_add_text(json, object, "source", machine->source);
	add_integer(json, object, "start_ms", profile->start / NS_PER_MS);
	add_integer(json, object, "duration_ms", profile->duration / NS_PER_MS);
	list = pp_json_add(json, object, "events", json_object_new_array());
	vec_for_each(event, &profile->events)
		add_event(json, list, *event);
	add_losses(json, object, profile->losses);
	list = pp_json_add(json, object, "notes", json_object_new_array());
	vec_for_each(note, &profile->notes)
		pp_json_add_text(json, list, NULL, *note);
}

static void add_cell(struct pp_json *json, json_object *row, const struct pp_field *field,
		     const struct pp_cell *cell)
{
	AUTO_FREE char *name = text_printable(field->name);

	if (!row || !name)
		json->failed = true;
	else if (!cell->has_value)
		json->failed |= json_object_object_add(row, name, NULL) != 0;
	else if (field->type == PP_FIELD_TEXT || field->type == PP_FIELD_PATH)
		pp_json_add_text(json, row, name, cell->text);
	else if (field->type == PP_FIELD_REAL || field->type == PP_FIELD_SHARE)
		pp_json_add_real(json, row, name, cell->real);
	else if (field->type == PP_FIELD_FLAG)
		add_flag(json, row, name, cell->integer);
	else
		add_integer(json, row, name, cell->integer);
}

void pp_json_begin(struct pp_json *json, const char *view, const struct pp_profile *profile)
{
	*json = (struct pp_json){ .root = json_object_new_object() };
	add_integer(json, json->root, "schema", SCHEMA_VERSION);
	pp_json_add_text(json, json->root, "view", view);
	pp_json_add_profile(json, "profile", profile);
}

void pp_json_add_table(struct pp_json *json, json_object *parent, const struct pp_table *table)
{
	json_object *list = pp_json_add(json, parent, "keys", json_object_new_array()), *row = NULL;

	vec_for_each(field, &table->fields)
		if (!field->is_value)
			pp_json_add_text(json, list, NULL, field->name);
	list = pp_json_add(json, parent, "rows", json_object_new_array());
	for (size_t i = 0; i < table->cells.count; i++) {
		if (i % table->fields.count == 0)
			row = pp_json_add(json, list, NULL, json_object_new_object());
		add_cell(json, row, &table->fields.items[i % table->fields.count],
			 &table->cells.items[i]);
	}
}

int pp_json_write_table(const struct pp_table *table, const struct pp_output *output)
{
	struct pp_json json;

	pp_json_begin(&json, table->view, output->profile);
	if (output->baseline)
		pp_json_add_profile(&json, "baseline", output->baseline);
	pp_json_add_table(&json, json.root, table);
	return pp_json_finish(&json, output->terminal.out,
			      JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}
