/* Turns terms such as event=0xc4,umask=1 into the bits that a PMU's formats give them. */
#include "events/provider.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MAX_FILE_BYTES 4096

struct named_event {
	const char *wanted;
	char *spelling;
	char *terms;
};

static int add_format(int dir, const char *name, void *ctx, struct error *err)
{
	struct event_pmu *pmu = ctx;
	struct event_format format = { 0 };
	int ret = file_read(dir, name, MAX_FILE_BYTES, &format.text, NULL, err);

	if (ret)
		return ret;
	format.term = strdup(name);
	if (format.term && !vec_push(&pmu->formats, format))
		return 0;
	free(format.term);
	free(format.text);
	return error_nomem(err);
}

/* A PMU need not have the folder. */
static void visit_folder(const struct event_pmu *pmu, const char *folder, file_entry_fn visit,
			 void *ctx)
{
	struct error ignored;
	char path[PATH_MAX];

	if (!pmu->dir)
		return;
	snprintf(path, sizeof(path), "%s/%s", pmu->dir, folder);
	file_for_each(AT_FDCWD, path, visit, ctx, &ignored);
}

const char *event_pmu_format(struct event_pmu *pmu, const char *term)
{
	if (!pmu->formats.count)
		visit_folder(pmu, "format", add_format, pmu);
	vec_for_each(format, &pmu->formats)
		if (!strcasecmp(format->term, term))
			return format->text;
	return NULL;
}

static uint64_t *config_word(struct event_encoding *encoding, const char *name)
{
	if (!strcasecmp(name, "config"))
		return &encoding->config;
	if (!strcasecmp(name, "config1"))
		return &encoding->config1;
	if (!strcasecmp(name, "config2"))
		return &encoding->config2;
	return NULL;
}

static int deposit(struct event_encoding *encoding, const char *term, const char *format,
		   uint64_t value, struct error *err)
{
	const char *colon = strchrnul(format, ':');
	struct id_list bits = { 0 };
	char word_name[16];
	uint64_t *word;
	int ret;

	snprintf(word_name, sizeof(word_name), "%.*s", (int)(colon - format), format);
	word = config_word(encoding, word_name);
	if (!word || !*colon)
		return error_set(err, ENOTSUP, "the term %s has a format that is not supported",
				 term);
	ret = parse_id_list(colon + 1, 63, "a bit of a term", &bits, err);
	vec_for_each(bit, &bits) {
		*word &= ~(1ULL << *bit);
		*word |= (value & 1) << *bit;
		value >>= 1;
	}
	if (!ret && value)
		ret = error_set(err, ERANGE, "the term %s has only %zu bits", term, bits.count);
	vec_free(&bits);
	return ret;
}

static int apply_term(struct event_pmu *pmu, char *text, struct event_encoding *encoding,
		      struct error *err)
{
	const char *term = strsep(&text, "=");
	const char *format = event_pmu_format(pmu, term);
	uint64_t value, *word = config_word(encoding, term);
	int ret;

	/* perf's tables suggest a period, which is no part of the encoding. */
	if (!format && !strcasecmp(term, "period"))
		return 0;
	if (!word && !format) {
		error_format(err, 0, "PMU %s has no event or term \"%s\"", pmu->name, term);
		if (pmu->dir)
			error_remedy(err, "See the folders events and format in %s.", pmu->dir);
		return -EINVAL;
	}
	/* sysfs leaves it for the user to give. */
	if (text && !strcmp(text, "?"))
		return 0;
	ret = parse_u64(text ?: "1", 0, 0, UINT64_MAX, term, &value, err);
	if (ret)
		return ret;
	if (format)
		return deposit(encoding, term, format, value, err);
	*word = value;
	return 0;
}

int event_terms_apply(struct event_pmu *pmu, const char *terms, struct event_encoding *encoding,
		      struct error *err)
{
	AUTO_FREE char *copy = strdup(terms);
	char *rest = copy;

	if (!copy)
		return error_nomem(err);
	while (rest) {
		char *term = text_trim(strsep(&rest, ","));
		int ret = *term ? apply_term(pmu, term, encoding, err) : 0;

		if (ret)
			return ret;
	}
	return 0;
}

static int read_if_wanted(int dir, const char *name, void *ctx, struct error *err)
{
	struct named_event *event = ctx;

	if (event->terms || strcasecmp(name, event->wanted) != 0)
		return 0;
	if (event->spelling)
		snprintf(event->spelling, NAME_MAX + 1, "%s", name);
	return file_read(dir, name, MAX_FILE_BYTES, &event->terms, NULL, err);
}

int event_terms_apply_named(struct event_pmu *pmu, const char *name, char spelling[NAME_MAX + 1],
			    struct event_encoding *encoding, struct error *err)
{
	struct named_event event = { .wanted = name, .spelling = spelling };
	int ret;

	/* Names with a dot are facts about an event, such as its unit. */
	if (!strchr(name, '.'))
		visit_folder(pmu, "events", read_if_wanted, &event);
	if (!event.terms)
		return -ENOENT;
	ret = event_terms_apply(pmu, event.terms, encoding, err);
	free(event.terms);
	return ret;
}
