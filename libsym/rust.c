/* Decodes the escapes of Rust's older mangling. libiberty stops at the first that is not ASCII, and
 * copies the rest of that component of the path as it stands.
 */
#include "libsym/rust.h"

#include <string.h>

#include "libutil/text.h"

#define MOST_DIGITS 6

static const struct {
	const char *escape;
	const char *plain;
} signs[] = {
	{ .escape = "..", .plain = "::" },  { .escape = "$SP$", .plain = "@" },
	{ .escape = "$BP$", .plain = "*" }, { .escape = "$RF$", .plain = "&" },
	{ .escape = "$LT$", .plain = "<" }, { .escape = "$GT$", .plain = ">" },
	{ .escape = "$LP$", .plain = "(" }, { .escape = "$RP$", .plain = ")" },
	{ .escape = "$C$", .plain = "," },
};

static bool is_showable(uint32_t point)
{
	bool is_control = point < 0x20 || (point >= 0x7f && point < 0xa0);
	bool is_surrogate = point >= 0xd800 && point < 0xe000;

	return !is_control && !is_surrogate && point <= TEXT_LAST_POINT;
}

/* These two write at *@to, and return how much of @from that stands for: 0 if it is not their kind. */
static size_t decode_sign(const char *from, char **to)
{
	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (text_starts_with(from, signs[i].escape)) {
			*to = mempcpy(*to, signs[i].plain, strlen(signs[i].plain));
			return strlen(signs[i].escape);
		}
	}
	return 0;
}

/* "$ue9$" is U+00E9. */
static size_t decode_point(const char *from, char **to)
{
	const char *digits;
	uint32_t point;
	size_t count;

	if (!text_starts_with(from, "$u"))
		return 0;
	digits = from + strlen("$u");
	count = strspn(digits, "0123456789abcdef");
	if (!count || count > MOST_DIGITS || digits[count] != '$')
		return 0;
	point = strtoul(digits, NULL, 16);
	if (!is_showable(point))
		return 0;
	*to += text_encode(*to, point);
	return digits + count + 1 - from;
}

void sym_rust_unescape(char *name)
{
	char *to = strchrnul(name, '$');
	const char *from = to;

	while (*from) {
		size_t taken = decode_sign(from, &to);

		if (!taken)
			taken = decode_point(from, &to);
		if (taken)
			from += taken;
		else
			*to++ = *from++;
	}
	*to = '\0';
}
