/* daemonrc: KEY=value lines. They look like shell, but nothing in them is expanded or run. */
#include "control/opctl/opctl.h"

#include <ctype.h>

#include "libutil/cli.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_RC_BYTES (1 << 20)
#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EVENT_KEY "CHOSEN_EVENTS_"
#define EVENT_COUNT_KEY "NR_CHOSEN"

struct reading {
	struct settings *settings;
	const char *events[EVENT_MAX_SAMPLED];
	uint64_t event_count;
};

static bool ends_line(const char *rest)
{
	rest += strspn(rest, BLANKS);
	return !*rest || *rest == '#';
}

/* Cuts off the quotes and any comment. NULL if a quote is left open. */
static char *unquote(char *value)
{
	char *start = value + strspn(value, BLANKS);

	if (*start == '"' || *start == '\'') {
		char *end = strchr(start + 1, *start);

		while (end && !ends_line(end + 1))
			end = strchr(end + 1, *start);
		if (!end)
			return NULL;
		*end = '\0';
		return start + 1;
	}
	for (char *c = value; *c; c++)
		if (isblank((unsigned char)*c) && c[1] == '#') {
			*c = '\0';
			break;
		}
	return text_trim(value);
}

static int take_setting(struct settings *settings, const struct setting *setting, const char *value,
			struct error *err)
{
	int ret = *value ? settings_store(settings, setting, value, err) : 0;

	if (ret)
		error_prefix(err, "%s", setting->key);
	return ret;
}

/* -ENOKEY if the key means nothing. */
static int take_value(struct reading *reading, const char *key, const char *value,
		      struct error *err)
{
	/* OProfile wrote these; they have no use now. */
	static const char *const retired[] = { "NOTE_SIZE", "XENIMAGE", "XEN_RANGE",
					       "ACTIVE_DOMAINS", "S390_HW_SAMPLER_BUFSIZE" };
	uint64_t index;

	setting_for_each(setting)
		if (setting->key && !strcasecmp(key, setting->key))
			return take_setting(reading->settings, setting, value, err);
	if (!strcasecmp(key, EVENT_COUNT_KEY))
		return parse_u64(value, 10, 0, EVENT_MAX_SAMPLED, key, &reading->event_count, err);
	if (!strncasecmp(key, EVENT_KEY, strlen(EVENT_KEY))) {
		int ret = parse_u64(key + strlen(EVENT_KEY), 10, 0, EVENT_MAX_SAMPLED - 1,
				    "an event's number", &index, err);

		if (!ret)
			reading->events[index] = value;
		return ret;
	}
	for (size_t i = 0; i < ARRAY_SIZE(retired); i++)
		if (!strcasecmp(key, retired[i]))
			return 0;
	return error_set(err, ENOKEY, "ignoring the unknown key %s", key);
}

static int take_line(struct reading *reading, char *line, struct error *err)
{
	char *value;

	line = text_trim(line);
	if (ends_line(line))
		return 0;
	if (text_starts_with(line, "export "))
		line += strlen("export ");
	value = strchr(line, '=');
	if (!value)
		return error_set(err, EINVAL, "the line is not KEY=value");
	*value = '\0';
	value = unquote(value + 1);
	if (!value)
		return error_set(err, EINVAL, "a quote is not closed");
	return take_value(reading, text_trim(line), value, err);
}

/* @end is where a line's text ends. NULL after the last. */
static char *line_after(char *end)
{
	if (!*end)
		return NULL;
	return text_starts_with(end, "\r\n") ? end + 2 : end + 1;
}

static int take_lines(struct reading *reading, const char *path, char *text, struct error *err)
{
	int first_failure = 0;

	if (text_starts_with(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	for (int number = 1; text; number++) {
		char *end = text + strcspn(text, "\r\n");
		char *next = line_after(end);
		struct error fault;
		int ret;

		*end = '\0';
		ret = take_line(reading, text, &fault);
		if (ret)
			error_prefix(&fault, "%s:%d", path, number);
		if (ret == -ENOKEY) {
			cli_note("%s", fault.text);
		} else if (ret && !first_failure) {
			first_failure = -EINVAL;
			*err = fault;
		}
		text = next;
	}
	return first_failure;
}

int rc_read(const char *path, struct settings *settings, struct error *err)
{
	struct reading reading = { .settings = settings, .event_count = EVENT_MAX_SAMPLED };
	AUTO_FREE char *text = NULL;
	size_t size;
	int ret = file_read(AT_FDCWD, path, MAX_RC_BYTES, &text, &size, err);

	if (ret)
		return ret;
	settings_free(settings);
	if (strlen(text) != size)
		ret = error_set(err, EINVAL, "%s is not UTF-8 text: it holds a NUL byte", path);
	else
		ret = take_lines(&reading, path, text, err);
	for (size_t i = 0; !ret && i < reading.event_count; i++)
		if (reading.events[i] && *reading.events[i])
			ret = settings_append(settings, "event", reading.events[i], err);
	if (*settings_session_dir(settings) != '/') {
		settings_forget(settings, setting_named("session-dir"));
		ret = error_set(err, EINVAL, "%s: SESSION_DIR must be an absolute path", path);
	}
	if (ret)
		error_remedy(err, "Correct the file, or remove it to return to the defaults.");
	return ret;
}

static int put_line(FILE *out, const char *key, const char *value, struct error *err)
{
	const char *quote = "";

	for (const char *c = value; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("-_:,./", *c))
			quote = strchr(value, '\'') ? "\"" : "'";
	/* Only then could a quote inside it pass for its end. */
	if (*quote && strchr(value, *quote) && strchr(value, '#'))
		return error_set(err, EINVAL, "cannot save %s: it holds # and both kinds of quote",
				 value);
	fprintf(out, "%s=%s%s%s\n", key, quote, value, quote);
	return 0;
}

static int put_settings(FILE *out, const struct settings *settings, struct error *err)
{
	struct event_list events = { 0 };
	int ret = settings->events ? settings_events(settings, &events, err) : 0;

	for (size_t i = 0; !ret && i < events.count; i++) {
		AUTO_FREE char *spec = event_spec(&events.items[i]);
		char key[40];

		snprintf(key, sizeof(key), EVENT_KEY "%zu", i);
		ret = spec ? put_line(out, key, spec, err) : error_nomem(err);
	}
	fprintf(out, EVENT_COUNT_KEY "=%zu\n", events.count);
	event_list_free(&events);
	setting_for_each(setting) {
		const char *value = settings_text(settings, setting) ?: setting->unset;

		if (!ret && setting->key && value && *value)
			ret = put_line(out, setting->key, value, err);
	}
	return ret;
}

int rc_write(const char *path, const struct settings *settings, struct error *err)
{
	AUTO_FREE char *draft = text_format("%s.draft", path);
	FILE *out;
	int ret;

	if (!draft)
		return error_nomem(err);
	unlink(draft);
	out = fopen(draft, "wxe");
	if (!out)
		return error_sys(err, "cannot write %s", path);
	fchmod(fileno(out), 0600);
	ret = put_settings(out, settings, err);
	if (!ret && (fflush(out) || fsync(fileno(out)) || rename(draft, path)))
		ret = error_sys(err, "cannot write %s", path);
	fclose(out);
	if (ret)
		unlink(draft);
	return ret;
}
