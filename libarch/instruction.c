/* Looks an instruction up in its architecture's table. */
#include "libarch/instruction.h"

#include <fnmatch.h>
#include <string.h>

#include "libutil/text.h"

#define BLANKS " \t"

/* Ends the first word of *@text and returns it. *@text moves to the next word, or to the end. */
static char *take_word(char **text)
{
	char *word = *text, *end = word + strcspn(word, BLANKS);

	*text = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

enum arch_control arch_classify(const struct arch_isa *isa, const char *text, unsigned int *traits)
{
	enum arch_control control = ARCH_CONTROL_NEXT;
	char copy[96], *operands = copy, *mnemonic;

	/* What follows a < is the name of a symbol. */
	snprintf(copy, sizeof(copy), "%.*s", (int)strcspn(text, "<"), text);
	mnemonic = take_word(&operands);
	while (*operands && isa->prefixes && text_matches(isa->prefixes, mnemonic))
		mnemonic = take_word(&operands);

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
