/* The actions, and the command that each runs. */
#include "pp/opview/control.h"

#include "libdb/session.h"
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

/* None of these names a file. */
static const char *const start_settings[] = { "event",	 "frequency",	 "callgraph", "time-slices",
					      "pid",	 "cpu-list",	 "duration",  "source",
					      "off-cpu", "data-address", NULL };
static const char *const save_settings[] = { "save", NULL };
static const char *const no_settings[] = { NULL };

static const struct view_action actions[] = {
	{ "start", "--start", NULL, start_settings },
	{ "refresh", "--dump", NULL, no_settings },
	{ "stop", "--stop", NULL, no_settings },
	{ "save", NULL, NULL, save_settings },
	{ "reset", "--reset", NULL, no_settings },
	{ "shutdown", "--shutdown", NULL, no_settings },
	{ "status", "--status", NULL, no_settings },
	{ "log", NULL, ask_log, no_settings },
	{ "events", NULL, ask_events, no_settings },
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
	size_t length = strcspn(setting, "=");

	for (const char *const *name = action->settings; *name; name++)
		if (strlen(*name) == length && !strncmp(*name, setting, length))
			return 0;
	error_format(err, 0, "%s does not take the setting '%.*s'", action->name, (int)length,
		     setting);
	error_remedy(err, "opview(1) lists the settings.");
	return -EINVAL;
}

static int add_word(struct pp_words *words, const char *start, const char *rest, struct error *err)
{
	AUTO_FREE char *word = text_format("%s%s", start, rest);

	return !word || pp_words_add(words, word) ? error_nomem(err) : 0;
}

/* The wrapper can write only to the system's folder. Any other is the user's own. */
static int run_opctl(const struct view_action *action, const struct view_machine *machine,
		     const struct pp_words *settings, struct view_output *output, struct error *err)
{
	bool is_system = !strcmp(machine->session_dir, DB_SYSTEM_DIR);
	struct pp_words words = { 0 };
	int ret = add_word(&words, "opctl", is_system ? "-delegate" : "", err) ?:
			  add_word(&words, "--session-dir=", machine->session_dir, err);

	if (!ret && action->option)
		ret = add_word(&words, "", action->option, err);
	for (size_t i = 0; !ret && i < settings->count; i++)
		ret = add_word(&words, "--", settings->items[i], err);
	if (!ret)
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
