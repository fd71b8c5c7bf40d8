/* The paths of OProfile's sample files: APP/{dep}/CODE[/{cg}/CALLEE]/LEAF. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "libdb/oprofile/format.h"
#include "libutil/text.h"

/* A folder of the binary's own path that would read as a marker, or lead out of the session, is
 * written with this before it.
 */
#define ESCAPE "{=}"

static bool parse_number(const char *text, int base, uint64_t max, uint64_t *value)
{
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*value = strtoull(text, &end, base);
	return !*end && !errno && *value <= max;
}

/* Cuts @text at the last @separator, and returns what follows; NULL if there is none. */
static char *cut_last(char *text, char separator)
{
	char *at = strrchr(text, separator);

	if (at)
		*at++ = '\0';
	return at;
}

static char *cut_at(char *text, const char *marker)
{
	char *at = strstr(text, marker);

	if (!at)
		return NULL;
	*at = '\0';
	return at + strlen(marker);
}

static bool parse_leaf(struct db_oprofile_name *name, char *leaf)
{
	/* From the end of the name. */
	const struct {
		uint32_t *value;
		bool may_be_all;
	} fields[] = {
		{ .value = &name->cpu, .may_be_all = true },
		{ .value = &name->tid, .may_be_all = true },
		{ .value = &name->tgid, .may_be_all = true },
		{ .value = &name->unit_mask },
		{ .value = &name->count },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const char *text = cut_last(leaf, '.');
		bool is_all = fields[i].may_be_all && text && !strcmp(text, "all");
		uint64_t value = DB_ANY;

		if (!is_all && !parse_number(text, 10, UINT32_MAX, &value))
			return false;
		*fields[i].value = value;
	}
	name->event = leaf;
	return *leaf;
}

static const char *unescape(char *path)
{
	for (char *at = strstr(path, "/" ESCAPE); at; at = strstr(at, "/" ESCAPE)) {
		at++;
		memmove(at, at + strlen(ESCAPE), strlen(at + strlen(ESCAPE)) + 1);
	}
	return path;
}

static bool parse_anon(struct db_oprofile_image *image, char *label)
{
	char *range = cut_at(label, "}/");
	uint64_t tgid;

	image->name = label;
	if (!range || !parse_number(cut_last(range, '.'), 16, UINT64_MAX, &image->end) ||
	    !parse_number(cut_last(range, '.'), 16, UINT64_MAX, &image->start) ||
	    !parse_number(range, 10, UINT32_MAX, &tgid))
		return false;
	image->tgid = tgid;
	return true;
}

static bool parse_image(struct db_oprofile_image *image, char *text)
{
	if (text_starts_with(text, "{root}/")) {
		image->kind = DB_OPROFILE_ROOT;
		image->name = unescape(text + strlen("{root}"));
	} else if (text_starts_with(text, "{kern}/")) {
		image->kind = DB_OPROFILE_KERN;
		image->name = unescape(text + strlen("{kern}")) + 1;
	} else if (text_starts_with(text, "{anon:")) {
		image->kind = DB_OPROFILE_ANON;
		return parse_anon(image, text + strlen("{anon:"));
	}
	return image->kind;
}

bool db_oprofile_name_parse(struct db_oprofile_name *name, char *path)
{
	char *leaf = cut_last(path, '/');
	char *code = cut_at(path, "/{dep}/");
	char *callee = code ? cut_at(code, "/{cg}/") : NULL;

	*name = (struct db_oprofile_name){ 0 };
	return leaf && code && parse_leaf(name, leaf) && parse_image(&name->application, path) &&
	       parse_image(&name->code, code) && (!callee || parse_image(&name->callee, callee));
}

static void put_path(FILE *out, const char *path)
{
	for (path += strspn(path, "/"); *path; path += strspn(path, "/")) {
		size_t length = strcspn(path, "/");
		bool is_special = *path == '{' || (length <= 2 && strspn(path, ".") == length);

		fprintf(out, "/%s%.*s", is_special ? ESCAPE : "", (int)length, path);
		path += length;
	}
}

static void put_plain(FILE *out, const char *text, const char *reserved)
{
	for (; *text; text++)
		fputc(strchr(reserved, *text) ? '_' : *text, out);
}

static void put_image(FILE *out, const struct db_oprofile_image *image)
{
	if (image->kind == DB_OPROFILE_ANON) {
		fputs("{anon:", out);
		put_plain(out, image->name, "/}");
		fprintf(out, "}/%u.0x%" PRIx64 ".0x%" PRIx64, image->tgid, image->start,
			image->end);
	} else {
		fputs(image->kind == DB_OPROFILE_ROOT ? "{root}" : "{kern}", out);
		put_path(out, image->name);
	}
}

char *db_oprofile_name_format(const struct db_oprofile_name *name)
{
	const uint32_t ids[] = { name->tgid, name->tid, name->cpu };
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	put_image(out, &name->application);
	fputs("/{dep}/", out);
	put_image(out, &name->code);
	if (name->callee.kind) {
		fputs("/{cg}/", out);
		put_image(out, &name->callee);
	}
	fputc('/', out);
	put_plain(out, name->event, "/.");
	fprintf(out, ".%u.%u", name->count, name->unit_mask);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (ids[i] == DB_ANY)
			fputs(".all", out);
		else
			fprintf(out, ".%u", ids[i]);
	fclose(out);
	return text;
}
