/* A function's owner is judged by the path of its source. */
#include "libpp/profile/ownership.h"

#include "libpp/profile/script.h"
#include "libutil/text.h"

static const struct rule {
	const char *const *files;
	const char *const *names; /* NULL for all */
	enum pp_owner owner;
} rules[] = {
	{ .files = TEXT_GLOBS("*/site-packages/*", "*/dist-packages/*", "*/node_modules/*"),
	  .owner = PP_OWNER_PACKAGE },
	/* Every wait goes through these, whatever it is for. */
	{ .files = TEXT_GLOBS("*/python3*/threading.py", "*/python3*/selectors.py",
			      "java/util/concurrent/locks/*", "*/misc/Unsafe.java",
			      "java/lang/Object.java"),
	  .owner = PP_OWNER_NONE },
	{ .files = TEXT_GLOBS("*/lib/python3*/*", "*/lib64/python3*/*", "<frozen *>", "java/*",
			      "javax/*", "jdk/*", "sun/*", "com/sun/*", "node:*"),
	  .owner = PP_OWNER_LANGUAGE },
	/* An installed command is a few lines that call its package. */
	{ .files = TEXT_GLOBS("*/bin/*"),
	  .names = TEXT_GLOBS("*<module>"),
	  .owner = PP_OWNER_LANGUAGE },
};

enum pp_owner pp_owner_of(const struct pp_symbol *symbol)
{
	const char *file = symbol->recorded_line.file;
	AUTO_FREE char *script = NULL;
	struct pp_script_name name;

	if (!file && pp_script_name_parse(symbol, &name)) {
		script = must(strndup(name.path, name.path_length));
		file = script;
	}
	if (!file && symbol->image->record.kind == DB_IMAGE_SOURCE)
		file = symbol->image->name;
	/* A virtual machine's stubs and hidden classes have no source. */
	if (!file)
		return PP_OWNER_NONE;
	for (const struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++)
		if (text_matches(rule->files, file) &&
		    (!rule->names || text_matches(rule->names, symbol->mangled)))
			return rule->owner;
	return PP_OWNER_PROGRAM;
}
