/* Without memory a label is unknown. */
#include "libcollect/task/labels.h"

#include <string.h>

#include "libutil/text.h"

/* A server's child sets its title a few times as it starts, so it is read often at first. */
#define FIRST_INTERVAL_NS NS_PER_MS
#define LAST_INTERVAL_NS (100 * NS_PER_MS)
#define STARTING_NS (100 * NS_PER_MS)
#define BRIEF_NS (300 * NS_PER_MS)
#define MORE_WORDS " ..."
#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12

static bool are_equal(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

/* Returns whether it has changed. @text may be NULL. */
static bool replace(char **field, const char *text)
{
	if (are_equal(*field, text))
		return false;
	free(*field);
	*field = text ? strdup(text) : NULL;
	return true;
}

/* The length of the whole words with which both begin. */
static size_t common_length(const char *a, const char *b)
{
	size_t length = 0;

	for (size_t at = 0;; at++) {
		if ((!a[at] || a[at] == ' ') && (!b[at] || b[at] == ' '))
			length = at;
		if (!a[at] || a[at] != b[at])
			return length;
	}
}

static bool show_start_of(struct labels *labels, const char *command, size_t length)
{
	AUTO_FREE char *text = length ? text_format("%.*s" MORE_WORDS, (int)length, command) : NULL;

	return replace(&labels->command, text);
}

/* A command line that changes again so soon, as a database's does with each statement, may also
 * change and change back between two readings.
 */
static bool is_restless(const struct labels *labels, const char *command, uint64_t time)
{
	if (!labels->earlier_command || time > labels->changed_at + BRIEF_NS)
		return false;
	return labels->changed_at > labels->first_read_at + STARTING_NS ||
	       !strcmp(labels->earlier_command, command);
}

static void note_change(struct labels *labels, const char *command, uint64_t time)
{
	if (labels->steady_words || is_restless(labels, command, time)) {
		size_t length =
			common_length(labels->steady_words ?: labels->last_command, command);

		free(labels->steady_words);
		labels->steady_words = length ? strndup(command, length) : NULL;
	}
	replace(&labels->earlier_command, labels->last_command);
	labels->changed_at = time;
}

static bool apply_command(struct labels *labels, const char *command, uint64_t time)
{
	bool is_new = labels->last_command && strcmp(labels->last_command, command) != 0;
	bool has_changed;

	if (is_new)
		note_change(labels, command, time);
	if (labels->steady_words)
		has_changed = show_start_of(labels, command, strlen(labels->steady_words));
	else if (is_new)
		has_changed = show_start_of(labels, command,
					    common_length(labels->last_command, command));
	else
		has_changed = replace(&labels->command, command);
	replace(&labels->last_command, command);
	return has_changed;
}

static bool apply_cgroup(struct labels *labels, const char *cgroup)
{
	bool has_moved = labels->last_cgroup && strcmp(labels->last_cgroup, cgroup) != 0;

	replace(&labels->last_cgroup, cgroup);
	return replace(&labels->cgroup, has_moved ? NULL : cgroup);
}

bool labels_apply(struct labels *labels, const struct record_labels *reading, uint64_t time)
{
	bool has_changed = false;

	if (!labels->first_read_at)
		labels->first_read_at = time;
	if (reading->command && apply_command(labels, reading->command, time))
		has_changed = true;
	if (reading->cgroup && apply_cgroup(labels, reading->cgroup))
		has_changed = true;
	if (reading->parent && !*labels->parent) {
		snprintf(labels->parent, sizeof(labels->parent), "%s", reading->parent);
		has_changed = true;
	}
	labels->read_at = time;
	labels->read_after = MIN(2 * labels->read_after, LAST_INTERVAL_NS);
	if (has_changed || !labels->read_after)
		labels->read_after = FIRST_INTERVAL_NS;
	return has_changed;
}

bool labels_set_cgroup(struct labels *labels, const char *cgroup)
{
	return replace(&labels->cgroup, cgroup);
}

void labels_forget(struct labels *labels)
{
	struct labels empty = { 0 };

	free(labels->command);
	free(labels->cgroup);
	free(labels->last_command);
	free(labels->last_cgroup);
	free(labels->steady_words);
	free(labels->earlier_command);
	memcpy(empty.parent, labels->parent, sizeof(empty.parent));
	*labels = empty;
}

/* How runtimes name a container's cgroup, or the last two parts of its path. */
static const struct container_form {
	const char *prefix;
	const char *suffix;
	bool is_id;
} container_forms[] = {
	{ .prefix = "/", .suffix = "", .is_id = true }, /* Docker and Kubernetes, without systemd */
	{ .prefix = "/docker-", .suffix = ".scope", .is_id = true },
	{ .prefix = "/libpod-", .suffix = ".scope", .is_id = true },
	{ .prefix = "/libpod-", .suffix = "", .is_id = true },
	{ .prefix = "/crio-", .suffix = ".scope", .is_id = true },
	{ .prefix = "/crio-", .suffix = "", .is_id = true },
	{ .prefix = "/cri-containerd-", .suffix = ".scope", .is_id = true },
	{ .prefix = "/nerdctl-", .suffix = ".scope", .is_id = true },
	{ .prefix = "/lxc.payload.", .suffix = "" },
	{ .prefix = "/lxc/", .suffix = "" },
	{ .prefix = "/systemd-nspawn@", .suffix = ".service" },
};

static bool match_container(const struct container_form *form, const char *at,
			    char name[LABELS_CONTAINER_SIZE])
{
	size_t length, suffix = strlen(form->suffix);

	if (!text_starts_with(at, form->prefix))
		return false;
	at += strlen(form->prefix);
	length = strcspn(at, "/");
	if (length <= suffix || memcmp(at + length - suffix, form->suffix, suffix) != 0)
		return false;
	length -= suffix;
	if (form->is_id && (length != ID_DIGITS || strspn(at, "0123456789abcdef") != ID_DIGITS))
		return false;
	snprintf(name, LABELS_CONTAINER_SIZE, "%.*s", form->is_id ? SHORT_ID_DIGITS : (int)length,
		 at);
	return true;
}

/* Of containers within containers, the innermost. */
bool labels_container(const char *cgroup, char name[LABELS_CONTAINER_SIZE])
{
	bool found = false;

	for (const char *at = strchr(cgroup, '/'); at; at = strchr(at + 1, '/'))
		for (size_t i = 0; i < ARRAY_SIZE(container_forms); i++)
			if (match_container(&container_forms[i], at, name))
				found = true;
	return found;
}
