/* Reads the clauses of a parallel directive, in C, C++ or Fortran. */
#include "libpp/profile/directive.h"

#include <ctype.h>

#include "libpp/profile/openmp.h"
#include "libutil/text.h"

#define SIZE_CLAUSE "num_threads("
#define MOST_THREADS 65536

/* Line @number in lower case, without blanks or a trailing comment. The caller frees it. */
static char *squeeze(const struct pp_source *source, size_t number)
{
	const char *at = source->text + source->line_starts.items[number - 1];
	const char *end = source->text + source->line_starts.items[number];
	char *text = must_allocate(char, end - at + 1);
	size_t length = 0;

	for (; at < end && !text_starts_with(at, "//"); at++)
		if (!isspace((unsigned char)*at))
			text[length++] = tolower((unsigned char)*at);
	return text;
}

/* Fortran's fixed form marks a continuation in the column after the sentinel. */
static bool is_fixed_continuation(const struct pp_source *source, size_t number)
{
	const char *line = source->text + source->line_starts.items[number - 1];

	return *line && !strncasecmp(line + 1, "$omp", 4) && !strchr(" \t0", line[5]);
}

static bool continues_fortran(const struct pp_source *source, size_t number)
{
	AUTO_FREE char *before = squeeze(source, number - 1);

	if (!text_matches(TEXT_GLOBS("?$omp*"), before))
		return false;
	return strchr(before, '&') || is_fixed_continuation(source, number);
}

/* gfortran places a region at the last line of its directive. */
static size_t first_line(const struct pp_source *source, size_t number)
{
	while (number > 1 && continues_fortran(source, number))
		number--;
	return number;
}

/* The squeezed lines of the directive that begins at @number. The caller frees the result. */
static char *join_lines(const struct pp_source *source, size_t number)
{
	char *text = squeeze(source, number);

	while (++number <= pp_source_line_count(source) &&
	       (text_ends_with(text, "\\") || strchr(text, '&') ||
		is_fixed_continuation(source, number))) {
		AUTO_FREE char *before = text;
		AUTO_FREE char *next = squeeze(source, number);

		if (!text_ends_with(before, "\\") && !text_matches(TEXT_GLOBS("?$omp*"), next))
			return must(strdup(before));
		text = must(text_format("%s%s", before, next));
	}
	return text;
}

static struct pp_directive parse(const char *text)
{
	const char *clause = strstr(text, SIZE_CLAUSE);
	unsigned long threads;
	char *end;

	if (!text_matches(TEXT_GLOBS("#pragmaompparallel*", "[c*!]$ompparallel*"), text) ||
	    strstr(text, "if("))
		return (struct pp_directive){ 0 };
	if (!clause)
		return (struct pp_directive){ .has_default_team = true };
	threads = strtoul(clause + strlen(SIZE_CLAUSE), &end, 10);
	if (*end != ')' || threads > MOST_THREADS)
		return (struct pp_directive){ 0 };
	return (struct pp_directive){ .threads = threads };
}

struct pp_directive pp_directive_read(struct pp_sources *sources,
				      const struct pp_parallel_region *region)
{
	struct sym_line line = pp_parallel_region_line(region);
	AUTO_FREE char *text = NULL;
	struct pp_source *source;

	if (!line.file || !line.line)
		return (struct pp_directive){ 0 };
	source = pp_source_find(sources, region->body->image, line.file);
	pp_source_load(sources, source);
	if (source->warning || line.line > pp_source_line_count(source))
		return (struct pp_directive){ 0 };
	text = join_lines(source, first_line(source, line.line));
	return parse(text);
}
