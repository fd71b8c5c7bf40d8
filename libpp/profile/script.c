/* Takes such a name apart. Both the function's name and the path may hold spaces. */
#include "libpp/profile/script.h"

#include <ctype.h>

#include "libutil/util.h"

/* Where the ":NUMBER" that ends at @end begins, or NULL. */
static const char *before_number(const char *text, const char *end)
{
	const char *at = end;

	while (at > text && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > text && at[-1] == ':' ? at - 1 : NULL;
}

static const char *find_path(const char *text)
{
	static const char *const openings[] = { " /", " file:", " node:" };

	for (size_t i = 0; i < ARRAY_SIZE(openings); i++) {
		const char *space = strstr(text, openings[i]);

		if (space)
			return space + 1;
	}
	return NULL;
}

bool pp_script_name_parse(const struct pp_symbol *symbol, struct pp_script_name *name)
{
	const char *text = symbol->name, *path, *column, *line;

	if (symbol->image->record.kind != DB_IMAGE_JIT)
		return false;
	path = find_path(text);
	column = path ? before_number(path, strchr(path, '\0')) : NULL;
	line = column ? before_number(path, column) : NULL;
	if (!line)
		return false;
	*name = (struct pp_script_name){ .function_length = path - 1 - text,
					 .path = path,
					 .path_length = line - path };
	return true;
}
