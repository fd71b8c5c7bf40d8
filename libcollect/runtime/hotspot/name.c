/* Names are those of HotSpot's own perf map, without what differs from one run to the next. */
#include "libcollect/runtime/hotspot/name.h"

#include <limits.h>
#include <string.h>

#include "libutil/text.h"

#define LAMBDA "$$Lambda"
#define SURROGATE_BYTES 3UL

static const char *const primitives[UCHAR_MAX + 1] = {
	['B'] = "byte", ['C'] = "char",	 ['D'] = "double", ['F'] = "float",   ['I'] = "int",
	['J'] = "long", ['S'] = "short", ['V'] = "void",   ['Z'] = "boolean",
};

/* The ten bits of the surrogate that @text begins with, if it is of the kind that @mark shows; or -1. */
static int surrogate_bits(const char *text, uint8_t mark)
{
	const uint8_t *bytes = (const uint8_t *)text;

	if (bytes[0] != 0xed || (bytes[1] & 0xf0) != mark || !bytes[2])
		return -1;
	return (bytes[1] & 0xf) << 6 | (bytes[2] & 0x3f);
}

void hotspot_name_to_utf8(char *text)
{
	char *to = text;

	while (*text) {
		int high = surrogate_bits(text, 0xa0);
		int low = high < 0 ? -1 : surrogate_bits(text + SURROGATE_BYTES, 0xb0);

		if (low < 0) {
			*to++ = *text++;
			continue;
		}
		to += text_encode(to, 0x10000 + (high << 10 | low));
		text += 2 * SURROGATE_BYTES;
	}
	*to = '\0';
}

static void put_class(FILE *out, const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++)
		fputc(name[i] == '/' ? '.' : name[i], out);
}

/* Returns what follows the type, or NULL if there is none. */
static const char *put_type(FILE *out, const char *type)
{
	size_t dimensions = strspn(type, "[");
	const char *last = type + dimensions;
	const char *primitive = primitives[(unsigned char)*last];

	if (primitive) {
		fputs(primitive, out);
	} else {
		const char *name = last + 1;

		last = *last == 'L' ? strchr(name, ';') : NULL;
		if (!last)
			return NULL;
		put_class(out, name, last - name);
	}
	while (dimensions--)
		fputs("[]", out);
	return last + 1;
}

/* A hidden class's name ends in its address, and before 21 a lambda's has a serial number too. */
static size_t lasting_length(const char *class)
{
	const char *address = strstr(class, "+0x");
	const char *lambda = strstr(class, LAMBDA "$");
	size_t length = address ? (size_t)(address - class) : strlen(class);
	const char *serial;

	if (!lambda)
		return length;
	serial = lambda + strlen(LAMBDA "$");
	if (serial + strspn(serial, "0123456789") != class + length)
		return length;
	return lambda + strlen(LAMBDA) - class;
}

static bool put_method(FILE *out, const char *class, const char *method, const char *descriptor)
{
	const char *closing = strrchr(descriptor, ')');
	const char *rest;

	if (*descriptor != '(' || !closing)
		return false;
	rest = put_type(out, closing + 1);
	if (!rest || *rest)
		return false;
	fputc(' ', out);
	put_class(out, class, lasting_length(class));
	fprintf(out, ".%s(", method);
	for (rest = descriptor + 1; rest && rest < closing; rest = put_type(out, rest))
		if (rest != descriptor + 1)
			fputs(", ", out);
	fputc(')', out);
	return rest == closing;
}

char *hotspot_name_method(const char *class, const char *method, const char *descriptor)
{
	char *name = NULL;
	size_t size;
	FILE *out = open_memstream(&name, &size);
	bool is_valid;

	if (!out)
		return NULL;
	is_valid = put_method(out, class, method, descriptor);
	if (!fclose(out) && is_valid)
		return name;
	free(name);
	return NULL;
}

char *hotspot_name_source(const char *class, const char *file)
{
	const char *slash = strrchr(class, '/');
	int package_length = slash ? (int)(slash + 1 - class) : 0;

	return text_format("%.*s%s", package_length, class, file);
}
