/* Writes a table, and the facts of its profile, as JSON. */
#include "pp/draw/json.h"

#include "libdb/session.h"
#include "pp/draw/draw.h"
#include "libutil/text.h"

/* Rises only when a member goes away or changes its meaning. */
#define SCHEMA_VERSION 1

static void add_losses(json_object *parent, const uint64_t *losses)
{
	json_object *object = json_add_object(parent, "losses");

	for (enum db_loss cause = 0; cause <= DB_LOSS_END; cause++)
		if (losses[cause])
			json_add_integer(object, db_loss_name(cause)->key, losses[cause]);
}

static const char *unit_of(const struct pp_event *event)
{
	if (event->flags & DB_EVENT_NANOSECONDS)
		return "nanoseconds";
	if (pp_event_is_heap(event))
		return "bytes";
	return event->flags & DB_EVENT_TIMER ? "samples" : "events";
}

static void add_event(json_object *events, const struct pp_event *event, struct pp_count count)
{
	json_object *object = json_add_object(events, NULL);

	json_add_text(object, "event", event->label);
	json_add_text(object, "name", event->name);
	json_add_text(object, "description", event->description);
	json_add_integer(object, event->flags & DB_EVENT_FREQUENCY ? "frequency" : "period",
			 event->count);
	json_add_integer(object, "unit_mask", event->unit_mask);
	json_add_flag(object, "kernel", event->flags & DB_EVENT_KERNEL);
	json_add_flag(object, "user", event->flags & DB_EVENT_USER);
	json_add_flag(object, "skid", event->flags & DB_EVENT_SKID);
	json_add_flag(object, "waits", pp_event_is_waits(event));
	json_add_text(object, "unit", unit_of(event));
	json_add_integer(object, "samples", count.samples);
	json_add_integer(object, "weight", count.weight);
	json_add_real(object, "scale", pp_event_scale(event));
	add_losses(object, event->losses);
}

void pp_json_add_profile(json_object *parent, const char *name, const struct pp_selection *run)
{
	const struct pp_profile *profile = run->profile;
	const struct pp_machine *machine = &profile->machine;
	json_object *object = json_add_object(parent, name);
	json_object *list = json_add_array(object, "sessions");

	vec_for_each(session, &profile->sessions)
		json_add_text(list, NULL, *session);
	json_add_text(object, "command", machine->command);
	json_add_text(object, "host", machine->host);
	json_add_text(object, "arch", machine->arch);
	json_add_text(object, "kernel", machine->kernel);
	json_add_text(object, "cpu", machine->cpu_model);
	json_add_text(object, "source", machine->source);
	json_add_integer(object, "start_ms", profile->start / NS_PER_MS);
	json_add_integer(object, "duration_ms", profile->duration / NS_PER_MS);
	json_add_integer(object, "runs", run->repeats.count);
	list = json_add_array(object, "events");
	vec_for_each(event, &profile->events) {
		add_event(list, *event, run->event_counts[(*event)->index]);
		if ((*event)->flags & DB_EVENT_LEVEL && profile->has_ticks)
			pp_note(run->notes,
				"each row of %s adds the highest levels of its processes in its time, so sums and shares of rows mean nothing",
				(*event)->label);
	}
	add_losses(object, profile->losses);
	pp_selection_note_lookups(run);
	list = json_add_array(object, "notes");
	for (size_t i = 0; i < pp_notes_count(run->notes); i++)
		json_add_text(list, NULL, pp_notes_at(run->notes, i));
}

static void add_cell(json_object *row, const struct pp_field *field, const struct pp_cell *cell)
{
	AUTO_FREE char *name = must(text_printable(field->name));

	if (!cell->has_value)
		must(json_object_object_add(row, name, NULL));
	else if (pp_field_is_text(field))
		json_add_text(row, name, cell->text);
	else if (field->type == PP_FIELD_REAL || field->type == PP_FIELD_SHARE)
		json_add_real(row, name, cell->real);
	else if (field->type == PP_FIELD_FLAG)
		json_add_flag(row, name, cell->integer);
	else
		json_add_integer(row, name, cell->integer);
}

void pp_json_add_table(json_object *parent, const struct pp_table *table)
{
	json_object *keys = json_add_array(parent, "keys");
	json_object *rows = json_add_array(parent, "rows");

	vec_for_each(field, &table->fields)
		if (!field->is_value)
			json_add_text(keys, NULL, field->name);
	for (size_t first = 0; first < table->cells.count; first += table->fields.count) {
		json_object *row = json_add_object(rows, NULL);

		for (size_t i = 0; i < table->fields.count; i++)
			add_cell(row, &table->fields.items[i], &table->cells.items[first + i]);
	}
}

json_object *pp_json_new_report(const char *view, const struct pp_selection *selection)
{
	json_object *root = must(json_object_new_object());

	json_add_integer(root, "schema", SCHEMA_VERSION);
	json_add_text(root, "view", view);
	if (!selection)
		return root;
	pp_json_add_profile(root, "profile", selection);
	if (selection->baseline)
		pp_json_add_profile(root, "baseline", selection->baseline);
	return root;
}

void pp_draw_json(const struct pp_table *table, const struct pp_selection *selection,
		  struct pp_output *output)
{
	json_object *root = pp_json_new_report(table->view, selection);

	if (selection->compared_repeats) {
		json_add_flag(root, "in_turn", selection->took_turns);
		json_add_real(root, "detectable", table->regression.dullest);
	}
	pp_json_add_table(root, table);
	json_write(root, output->terminal.out, true);
}
