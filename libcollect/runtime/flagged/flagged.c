/* Finds which of its flags a runtime was started without. What it reads may hold secrets, so only
 * words of the table are kept.
 */
#include <fnmatch.h>
#include <string.h>

#include "libcollect/runtime/flagged/table.h"
#include "libcollect/stack/walk.h"
#include "libutil/proc.h"
#include "libutil/text.h"

#define UNREAD ", if it lacks that: how it was started could not be read"

/* With a space before and after each, whatever parts them. */
static void put_words(FILE *out, const char *text, size_t size)
{
	fputc(' ', out);
	for (size_t i = 0; i < size; i++)
		fputc(!text[i] || strchr("\t\n=,\"'", text[i]) ? ' ' : text[i], out);
	fputc(' ', out);
}

/* False if they cannot be read. */
static bool put_variables(FILE *out, uint32_t pid, const char *const *names)
{
	size_t size = 0;
	AUTO_FREE char *all = proc_read(pid, "environ", &size);

	if (!all)
		return false;
	for (const char *entry = all; entry < all + size; entry += strlen(entry) + 1) {
		AUTO_FREE char *name = strndup(entry, strcspn(entry, "="));

		if (name && text_matches(names, name))
			put_words(out, entry, strlen(entry));
	}
	return true;
}

/* False unless all were read. A process that has ended has an empty command line. */
static bool put_settings(FILE *out, const struct flagged *flagged, const struct process *process)
{
	size_t size = 0;
	AUTO_FREE char *command = proc_read(process->pid, "cmdline", &size);
	const char *earlier = process->labels.command;

	/* It may have changed its title since, or ended. */
	if (earlier)
		put_words(out, earlier, strlen(earlier));
	if (!command || !size)
		return false;
	put_words(out, command, size);
	return !flagged->variables || put_variables(out, process->pid, flagged->variables);
}

static bool is_on(const struct flag *flag, const char *words)
{
	for (const char *const *form = flag->forms; form && *form; form++) {
		AUTO_FREE char *glob = text_format("* %s *", *form);

		if (glob && !fnmatch(glob, words, 0))
			return true;
	}
	return false;
}

/* The flags for @purpose that are not among @words, and then @suffix. NULL if it needs none. */
static char *missing_flags(const struct flagged *flagged, enum flag_purpose purpose,
			   const char *words, const char *suffix)
{
	const char *missing[FLAGGED_MOST_FLAGS + 1] = { 0 };
	AUTO_FREE char *text = NULL;
	bool is_needed = false;
	size_t count = 0;

	for (size_t i = 0; i < FLAGGED_MOST_FLAGS; i++) {
		const struct flag *flag = &flagged->flags[i];

		if (!(flag->purposes & purpose) || is_on(flag, words))
			continue;
		missing[count++] = flag->text;
		if (!flag->is_companion)
			is_needed = true;
	}
	if (!is_needed)
		return NULL;
	text = text_join(missing, " ");
	return text ? text_format("%s%s", text, suffix) : NULL;
}

static void advise(struct process *process, const struct flagged *flagged)
{
	struct runtime_advice *advice = &process->runtimes.advice;
	AUTO_FREE char *words = NULL;
	const char *suffix;
	size_t size;
	FILE *out = open_memstream(&words, &size);

	if (!out)
		return;
	suffix = put_settings(out, flagged, process) ? "" : UNREAD;
	if (fclose(out))
		return;
	runtime_advice_clear(advice);
	advice->name = flagged->name;
	advice->flags_for_names = missing_flags(flagged, FLAG_FOR_NAMES, words, suffix);
	advice->flags_for_stacks = missing_flags(flagged, FLAG_FOR_STACKS, words, suffix);
	process->version++;
}

static bool recognises(const struct binary *binary, bool is_program)
{
	return flagged_find(binary->path);
}

/* OpenJ9 has a libjvm.so too, which must not pass for HotSpot's. */
static bool is_known_better(const struct process *process, const struct flagged *flagged)
{
	return process->runtimes.advice.name && flagged == flagged_find("libjvm.so");
}

/* The stacks stay native, so there is nothing to keep. */
static struct runtime *attach(struct walk *walk, struct binary *binary, uint64_t bias)
{
	const struct flagged *flagged = flagged_find(binary->path);

	if (flagged && walk->stack->store->config->live && !is_known_better(walk->process, flagged))
		advise(walk->process, flagged);
	return NULL;
}

const struct runtime_ops runtime_flagged = { .recognises = recognises,
					     .attach = attach,
					     .needs_no_stacks = true };
