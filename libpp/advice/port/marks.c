/* Finds intrinsics, inline assembly and long double in a statement. */
#include <ctype.h>

#include "libpp/advice/port/idioms.h"
#include "libpp/advice/port/scan.h"

#define LONGEST_MNEMONIC 15

struct port_mark *port_mark_add(struct port_scanner *scanner, enum port_mark_kind kind,
				uint32_t line, struct port_name *name, unsigned int builds)
{
	struct port_branch *branch = scanner->branch;
	struct port_file *file = scanner->file;
	const struct port_mark mark = { .kind = kind,
					.name = name,
					.builds = builds,
					.line = line,
					.first = line,
					.last = line,
					.branch = branch,
					.function = scanner->position.function };

	if (port_mark_is_of_cpu(&mark) && kind != PORT_MARK_HEADER && kind != PORT_MARK_TYPE) {
		branch->has_code = true;
		branch->served |= builds & branch->builds;
	}
	if (builds)
		branch->broken |= branch->taken & ~builds & ~name->defined;
	must_push(&file->marks, mark);
	return &file->marks.items[file->marks.count - 1];
}

static void find_intrinsic(struct port_scanner *scanner, const struct port_tokens *tokens,
			   size_t at)
{
	const struct port_token *token = &tokens->items[at];
	struct port_name *name = token->name;
	bool is_in_code = scanner->position.function || scanner->is_in_macro;

	if (name->vector_type)
		port_mark_add(scanner, PORT_MARK_TYPE, token->line, name, name->vector_type);
	else if (name->intrinsic && is_in_code && port_is(tokens, at + 1, "(") &&
		 !port_is_in(tokens, (ssize_t)at - 1, ". -> "))
		port_mark_add(scanner, PORT_MARK_INTRINSIC, token->line, name, name->intrinsic);
}

struct port_name *port_telling_word(struct port_tree *tree, const char *text, size_t length)
{
	char word[LONGEST_MNEMONIC + 1];
	size_t used = 0;

	for (size_t at = 0; at <= length; at++) {
		unsigned char c = at < length ? text[at] : ' ';
		bool is_escape = at && text[at - 1] == '\\';

		if ((isalnum(c) || c == '_') && !is_escape) {
			if (used < LONGEST_MNEMONIC)
				word[used++] = tolower(c);
			continue;
		}
		word[used] = '\0';
		if (used && port_assembly_builds(word))
			return port_name_of(tree, word, used);
		used = 0;
	}
	return NULL;
}

/* The mnemonic that a template opens with. NULL for what every assembler takes: nothing, a
 * comment, a directive or nop.
 */
static struct port_name *first_mnemonic(struct port_tree *tree, const struct port_token *string)
{
	const char *at = string->text + 1, *end = string->text + string->length;
	size_t length = 0;

	while (at < end && (isspace((unsigned char)*at) || *at == '\\'))
		at += *at == '\\' ? 2 : 1;
	while (at + length < end && isalnum((unsigned char)at[length]))
		length++;
	if (!length || !isalpha((unsigned char)*at) || at[length] == ':' ||
	    (length == 3 && !strncmp(at, "nop", 3)))
		return NULL;
	return port_name_of(tree, at, length);
}

/* In `int f(void) asm("g")` it only gives a name. */
static bool is_statement(const struct port_scanner *scanner, const struct port_tokens *tokens,
			 ssize_t at)
{
	if (port_token_at(tokens, at - 1)->name)
		return port_is_in(tokens, at - 1, "else do __extension__ ");
	if (port_is(tokens, at - 1, ")"))
		return scanner->position.function || scanner->is_in_macro;
	return !port_is(tokens, at - 1, "]");
}

static void find_assembly(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at)
{
	const struct port_token *keyword = &tokens->items[at];
	struct port_name *word = NULL, *mnemonic = NULL;
	struct port_mark *mark;

	if (!port_token_is_in(keyword, "asm __asm __asm__ ") || !is_statement(scanner, tokens, at))
		return;
	at++;
	while (port_is_in(tokens, at, "volatile __volatile __volatile__ inline __inline__ goto "))
		at++;
	if (!port_is(tokens, at, "("))
		return;
	for (; at < tokens->count && !word && !port_is_in(tokens, at, ": :: ; "); at++) {
		const struct port_token *token = &tokens->items[at];

		if (token->kind != PORT_STRING || token->text[1] == '#')
			continue;
		word = port_telling_word(scanner->tree, token->text, token->length);
		if (!mnemonic)
			mnemonic = first_mnemonic(scanner->tree, token);
	}
	if (!word && !mnemonic)
		return;
	mark = port_mark_add(scanner, PORT_MARK_INLINE_ASSEMBLY, keyword->line, word ?: mnemonic,
			     word ? port_assembly_builds(word->text) : 0);
	mark->last = tokens->items[tokens->count - 1].line;
}

static void find_long_double(struct port_scanner *scanner, const struct port_tokens *tokens,
			     size_t at)
{
	if ((port_is(tokens, at, "long") && port_is(tokens, at + 1, "double")) ||
	    (port_is(tokens, at, "double") && port_is(tokens, at + 1, "long")))
		port_mark_add(scanner, PORT_MARK_LONG_DOUBLE, tokens->items[at].line,
			      tokens->items[at].name, 0);
}

void port_find_marks(struct port_scanner *scanner, const struct port_tokens *tokens)
{
	for (size_t at = 0; at < tokens->count; at++) {
		if (!tokens->items[at].name)
			continue;
		find_intrinsic(scanner, tokens, at);
		find_assembly(scanner, tokens, at);
		find_long_double(scanner, tokens, at);
		port_find_size(scanner, tokens, at);
		/* A macro's words have no types. */
		if (!scanner->is_in_macro)
			port_find_char(scanner, tokens, at);
	}
}
