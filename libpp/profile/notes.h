/* Warnings for the program to print, each once: losses, missing binaries and so on. */
#ifndef LIBPP_PROFILE_NOTES_H
#define LIBPP_PROFILE_NOTES_H

#include "libutil/error.h"
#include "libutil/intern.h"

/* It begins the note that says which session was chosen, which warns of nothing. */
#define PP_NOTE_OF_SESSION "using the samples in "
#define PP_NOTE_OF_LEVELS_IN_RANGE                                                                      \
	"heap-peak and heap-live are what was held at the peak and at the end of the whole recording; " \
	"a time range keeps only those of their blocks that were allocated within it"

/* Starts zeroed. */
struct pp_notes {
	struct intern texts;
	bool are_counts_spoiled; /* one of them says that the counts are not those of whole runs */
};

void pp_note(struct pp_notes *notes, const char *format, ...) PRINTF_LIKE(2, 3);
#define pp_note_spoiled(notes, ...) \
	((notes)->are_counts_spoiled = true, pp_note(notes, __VA_ARGS__))
/* Notes a failure that does not end the report. */
void pp_note_problem(struct pp_notes *notes, const struct error *problem);
void pp_notes_free(struct pp_notes *notes);

static inline size_t pp_notes_count(const struct pp_notes *notes)
{
	return intern_count(&notes->texts);
}

static inline const char *pp_notes_at(const struct pp_notes *notes, size_t index)
{
	return intern_key(&notes->texts, index);
}

#endif
