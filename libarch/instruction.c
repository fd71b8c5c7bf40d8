/* Looks an instruction up in its architecture's table. */
#include "libarch/instruction.h"

#include <fnmatch.h>
#include <string.h>

#include "libutil/text.h"

#define BLANKS " \t"
#define LONGEST_TEXT 96

/* Ends the first word of *@text and returns it. *@text moves to the next word, or to the end. */
static char *take_word(char **text)
{
	char *word = *text, *end = word + strcspn(word, BLANKS);

	*text = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

/* Parts a @copy of @text, and returns its mnemonic. */
static char *part(const struct arch_isa *isa, const char *text, char copy[LONGEST_TEXT],
		  char **operands)
{
	char *mnemonic;

	/* What follows a < is the name of a symbol. */
	snprintf(copy, LONGEST_TEXT, "%.*s", (int)strcspn(text, "<"), text);
	*operands = copy;
	mnemonic = take_word(operands);
	while (**operands && isa->prefixes && text_matches(isa->prefixes, mnemonic))
		mnemonic = take_word(operands);
	return mnemonic;
}

struct arch_access arch_access_of(const struct arch_isa *isa, const char *text)
{
	char copy[LONGEST_TEXT], *operands, *end;
	const char *mnemonic = part(isa, text, copy, &operands);
	struct arch_access access = { 0 };

	if (!strcmp(mnemonic, "lock"))
		mnemonic = take_word(&operands);
	end = operands;
	/* A comment begins with "# " on x86 and with "//" on arm64. */
	for (const char *at = operands; *at && *at != '/' && !text_starts_with(at, "# "); at++)
		if (!strchr(BLANKS, *at))
			*end++ = *at;
	*end = '\0';
	if (isa->describe_access)
		isa->describe_access(mnemonic, operands, &access);
	return access;
}

enum arch_control arch_classify(const struct arch_isa *isa, const char *text, unsigned int *traits)
{
	enum arch_control control = ARCH_CONTROL_NEXT;
	char copy[LONGEST_TEXT], *operands;
	const char *mnemonic = part(isa, text, copy, &operands);

	*traits = 0;
	for (size_t i = 0; i < isa->opcode_count; i++) {
		const struct arch_opcode *row = &isa->opcodes[i];

		if (!text_matches(row->mnemonics, mnemonic))
			continue;
		if (row->operands && fnmatch(row->operands, operands, 0))
			continue;
		*traits |= row->traits;
		if (control == ARCH_CONTROL_NEXT)
			control = row->control;
	}
	return control;
}
