/* Prints the settings in OProfile's words and order, and then the newer ones. */
#include "daemon/describe.h"

static void describe_events(const struct settings *settings, FILE *out)
{
	struct event_list events = { 0 };
	struct error err;

	if (settings_events(settings, &events, &err))
		fprintf(out, "Events unusable: %s\n", err.text);
	for (size_t i = 0; i < events.count; i++) {
		AUTO_FREE char *spec = event_spec(&events.items[i]);

		fprintf(out, "Event %zu: %s\n", i, spec ?: events.items[i].name);
	}
	event_list_free(&events);
}

void describe_settings(const struct settings *settings, FILE *out)
{
	char separate[32];

	fprintf(out, "Session-dir: %s\n", settings_session_dir(settings));
	describe_events(settings, out);
	settings_separate(settings, " ", separate);
	fprintf(out, "Separate options: %s\n", *separate ? separate : "none");
	setting_for_each(setting) {
		const char *text = settings_text(settings, setting) ?: setting->status_default;

		if (setting->status_label && text)
			fprintf(out, "%s: %s\n", setting->status_label, text);
	}
}
