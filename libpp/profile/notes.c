/* Keeps warnings in the order in which they first came. */
#include "libpp/profile/notes.h"

#include <stdarg.h>

#include "libutil/must.h"

void pp_note(struct pp_notes *notes, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	must(vasprintf(&text, format, args));
	va_end(args);
	must(intern_string(&notes->texts, text));
}

void pp_note_problem(struct pp_notes *notes, const struct error *problem)
{
	if (problem->remedy[0])
		pp_note(notes, "%s. %s", problem->text, problem->remedy);
	else
		pp_note(notes, "%s", problem->text);
}

void pp_notes_free(struct pp_notes *notes)
{
	intern_free(&notes->texts);
}
