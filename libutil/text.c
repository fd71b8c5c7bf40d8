/* Escaping and small string helpers. */
#include "libutil/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

static locale_t utf8;

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* The length of the printable character at @text, or 0. *@columns is what it takes on a terminal. */
static size_t printable_length(const char *text, size_t *columns)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	mbstate_t state = { 0 };
	locale_t previous;
	size_t length;
	wchar_t wide;

	*columns = 1;
	if (!(*text & 0x80))
		return *text >= ' ' && *text != 0x7f ? 1 : 0;
	pthread_once(&once, load_utf8);
	previous = uselocale(utf8);
	length = mbrtowc(&wide, text, strnlen(text, 4), &state);
	if (length > 4 || !iswprint(wide))
		length = 0;
	else
		*columns = MAX(wcwidth(wide), 0);
	uselocale(previous);
	return length;
}

size_t text_put_part(FILE *out, const char *text, size_t size)
{
	size_t written = 0;

	for (size_t at = 0; at < size;) {
		size_t start = at;

		while (at < size) {
			size_t columns, length = printable_length(text + at, &columns);

			if (!length)
				break;
			at += length;
			written++;
		}
		fwrite(text + start, 1, at - start, out);
		if (at < size)
			written += fprintf(out, "\\x%02x", (unsigned char)text[at++]);
	}
	return written;
}

size_t text_fit(const char *text, size_t room, size_t *columns)
{
	size_t at = 0;

	for (*columns = 0; text[at];) {
		size_t width, length = printable_length(text + at, &width);

		if (!length) {
			length = 1;
			width = strlen("\\xNN");
		}
		if (width > room - *columns)
			break;
		*columns += width;
		at += length;
	}
	return at;
}

char *text_fold_templates(const char *name)
{
	char *folded, *to;
	size_t depth = 0;

	if (!strstr(name, "::") || *name == '<' || strstr(name, "operator<") ||
	    strstr(name, "operator>") || strstr(name, "->"))
		return NULL;
	folded = to = malloc(strlen(name) + 1);
	if (!folded)
		return NULL;
	for (; *name; name++) {
		if (*name == '>' && depth)
			depth--;
		if (!depth)
			*to++ = *name;
		if (*name == '<')
			depth++;
	}
	*to = '\0';
	return folded;
}

size_t text_put(FILE *out, const char *text)
{
	return text_put_part(out, text, strlen(text));
}

void text_put_with_tabs(FILE *out, const char *text, size_t size)
{
	const char *end = text + size;

	for (const char *tab = memchr(text, '\t', size); tab;
	     tab = memchr(text, '\t', end - text)) {
		text_put_part(out, text, tab - text);
		fputc('\t', out);
		text = tab + 1;
	}
	text_put_part(out, text, end - text);
}

char *text_printable(const char *text)
{
	char *result = NULL;
	size_t size;
	FILE *out = open_memstream(&result, &size);

	if (!out)
		return NULL;
	text_put(out, text);
	fclose(out);
	return result;
}

char *text_format(const char *format, ...)
{
	va_list args;
	char *result;

	va_start(args, format);
	if (vasprintf(&result, format, args) < 0)
		result = NULL;
	va_end(args);
	return result;
}

char *text_join(const char *const *words, const char *separator)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return NULL;
	for (size_t i = 0; words && words[i]; i++)
		fprintf(out, "%s%s", i ? separator : "", words[i]);
	fclose(out);
	return text;
}

char *text_hex(char *out, const uint8_t *bytes, size_t size)
{
	*out = '\0';
	for (size_t i = 0; i < size; i++)
		sprintf(out + 2 * i, "%02x", bytes[i]);
	return out;
}

size_t text_encode(char *out, uint32_t point)
{
	static const struct {
		uint32_t most;
		uint8_t lead;
	} forms[TEXT_LONGEST_CHARACTER] = {
		{ .most = 0x7f, .lead = 0 },
		{ .most = 0x7ff, .lead = 0xc0 },
		{ .most = 0xffff, .lead = 0xe0 },
		{ .most = UINT32_MAX, .lead = 0xf0 },
	};
	size_t last = 0;

	while (point > forms[last].most)
		last++;
	for (size_t i = last; i > 0; i--) {
		out[i] = (char)(0x80 | (point & 0x3f));
		point >>= 6;
	}
	out[0] = (char)(forms[last].lead | point);
	return last + 1;
}

char *text_trim(char *text)
{
	static const char blanks[] = " \t\r\n";
	size_t length;

	text += strspn(text, blanks);
	length = strlen(text);
	while (length && strchr(blanks, text[length - 1]))
		text[--length] = '\0';
	return text;
}

char *text_take_item(char **rest)
{
	char *item = strsep(rest, ",");

	if (!*rest)
		return item;
	*rest += strspn(*rest, " \t");
	return text_trim(item);
}

bool text_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && !strcmp(text + length - tail, suffix);
}

/* This spares most calls of fnmatch(). */
static bool may_match(char of_glob, char of_text)
{
	return of_glob == of_text || of_glob == '*' || of_glob == '?' || of_glob == '[' ||
	       of_glob == '\\';
}

bool text_matches(const char *const *globs, const char *text)
{
	for (; *globs; globs++)
		if (may_match(**globs, *text) && !fnmatch(*globs, text, 0))
			return true;
	return false;
}
