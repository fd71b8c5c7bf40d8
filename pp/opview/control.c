/* The actions, and the command that each runs. */
#include "pp/opview/control.h"

#include <json-c/json.h>

#include "libcollect/settings/settings.h"
#include "libutil/text.h"

/* Only this much is read, however large the log is. */
#define LOG_TAIL_BYTES "32768"
#define LOG_SCRIPT                                                                              \
	"log=$1/" DB_SAMPLES "/oprofiled.log; if [ -e \"$log\" ]; then tail -c " LOG_TAIL_BYTES \
	" <\"$log\" | tail -n 100; fi"

static int ask_log(const struct view_machine *machine, struct view_output *output,
		   struct error *err)
{
	const char *const argv[] = { "sh", "-c", LOG_SCRIPT, "sh", machine->session_dir, NULL };

	return view_machine_run(machine, argv, output, err);
}

static int ask_events(const struct view_machine *machine, struct view_output *output,
		      struct error *err)
{
	return view_machine_run(machine, (const char *[]){ "ophelp", "--xml", NULL }, output, err);
}

/* What the page needs to draw a field: see Field in pp/page/src/views/control.tsx. */
static json_object *describe_field(const struct setting *setting)
{
	json_object *field = json_object_new_object();
	/* opctl remembers these, so an empty field must turn them off. */
	const char *off = setting->key ? setting->unset : NULL;

	if (!field)
		return NULL;
	json_object_object_add(field, "name", json_object_new_string(setting->option));
	json_object_object_add(field, "label", json_object_new_string(setting->form_label));
	json_object_object_add(field, "help", json_object_new_string(setting->help));
	json_object_object_add(field, "statusLabel", json_object_new_string(setting->status_label));
	json_object_object_add(field, "off", json_object_new_string(off ?: ""));
	json_object_object_add(field, "isSwitch",
			       json_object_new_boolean(setting->member.type == SETTING_BOOL));
	return field;
}

static int ask_form(const struct view_machine *machine, struct view_output *output,
		    struct error *err)
{
	json_object *fields = json_object_new_array();

	if (!fields)
		return error_nomem(err);
	setting_for_each(setting)
		if (setting->form_label)
			json_object_array_add(fields, describe_field(setting));
	output->out = text_format("%s\n", json_object_to_json_string(fields));
	json_object_put(fields);
	output->notes = strdup("");
	if (!output->out || !output->notes)
		return error_nomem(err);
	output->size = strlen(output->out);
	return 0;
}

static bool is_page_setting(const char *name)
{
	setting_for_each(setting)
		if (setting_is_for(setting, TOOL_PAGE) && !strcmp(setting->option, name))
			return true;
	return false;
}

static bool is_save(const char *name)
{
	return !strcmp(name, "save");
}

static const struct view_action actions[] = {
	{ .name = "start", .option = "--start", .takes = is_page_setting },
	{ .name = "refresh", .option = "--dump" },
	{ .name = "stop", .option = "--stop" },
	{ .name = "save", .takes = is_save },
	{ .name = "reset", .option = "--reset" },
	{ .name = "shutdown", .option = "--shutdown" },
	{ .name = "status", .option = "--status" },
	{ .name = "log", .ask = ask_log },
	{ .name = "events", .ask = ask_events },
	{ .name = "form", .ask = ask_form },
};

int view_action_find(const char *name, const struct view_action **action, struct error *err)
{
	char names[128] = "", *end = names;

	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		*action = &actions[i];
		if (!strcmp(name, actions[i].name))
			return 0;
		end = stpcpy(stpcpy(end, i ? ", " : ""), actions[i].name);
	}
	error_format(err, 0, "unknown action '%s'", name);
	error_remedy(err, "Choose among %s.", names);
	return -EINVAL;
}

static int check_setting(const struct view_action *action, const char *setting, struct error *err)
{
	AUTO_FREE char *name = strndup(setting, strcspn(setting, "="));

	if (!name)
		return error_nomem(err);
	if (action->takes && action->takes(name))
		return 0;
	error_format(err, 0, "%s does not take the setting '%s'", action->name, name);
	error_remedy(err, "opview(1) lists the settings.");
	return -EINVAL;
}

static void add_word(struct pp_words *words, const char *start, const char *rest)
{
	AUTO_FREE char *word = must(text_format("%s%s", start, rest));

	pp_words_add(words, word);
}

/* The wrapper can write only to the system's folder. Any other is the user's own. */
static int run_opctl(const struct view_action *action, const struct view_machine *machine,
		     const struct pp_words *settings, struct view_output *output, struct error *err)
{
	bool is_system = !strcmp(machine->session_dir, DB_SYSTEM_DIR);
	struct pp_words words = { 0 };
	int ret;

	add_word(&words, "opctl", is_system ? "-delegate" : "");
	add_word(&words, "--session-dir=", machine->session_dir);
	if (action->option)
		pp_words_add(&words, action->option);
	for (size_t i = 0; i < settings->count; i++)
		add_word(&words, "--", settings->items[i]);
	ret = view_machine_run(machine, (const char **)words.items, output, err);
	pp_words_free(&words);
	return ret;
}

int view_action_run(const struct view_action *action, const struct view_machine *machine,
		    const struct pp_words *settings, struct view_output *output, struct error *err)
{
	vec_for_each(setting, settings)
		if (check_setting(action, *setting, err))
			return -EINVAL;
	if (action->ask)
		return action->ask(machine, output, err);
	if (!action->option && !settings->count)
		return error_set(err, EINVAL, "save needs a name: add --set=save=NAME");
	return run_opctl(action, machine, settings, output, err);
}
