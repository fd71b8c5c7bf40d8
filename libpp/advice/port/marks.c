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

/* What a template of inline assembly has shown so far. Either may be NULL. */
struct asm_text {
	struct port_name *word; /* that only one architecture has */
	struct port_name *mnemonic; /* the first */
};

static size_t word_length(const char *at, const char *end)
{
	size_t length = 0;

	while (at + length < end &&
	       (isalnum((unsigned char)at[length]) || strchr("_.%=", at[length])))
		length++;
	return length;
}

/* Passes blanks, escapes and labels. */
static const char *start_of_statement(const char *at, const char *end)
{
	while (at < end) {
		size_t length = word_length(at, end);

		if (*at == '\\')
			at += 2;
		else if (isspace((unsigned char)*at) || *at == ';')
			at++;
		else if (length && at + length < end && at[length] == ':')
			at += length + 1;
		else
			break;
	}
	return MIN(at, end);
}

static const char *end_of_statement(const char *at, const char *end)
{
	const char *line_end = memmem(at, end - at, "\\n", strlen("\\n")) ?: end;

	if (*at == '#')
		return line_end;
	return memchr(at, ';', line_end - at) ?: line_end;
}

/* Every assembler takes comments, directives and nop, so those are no mnemonics. */
static void read_template(struct asm_text *found, struct port_tree *tree,
			  const struct port_token *string)
{
	const char *end = string->text + string->length - 1, *next;

	for (const char *at = start_of_statement(string->text + 1, end); at < end && !found->word;
	     at = start_of_statement(next, end)) {
		size_t length = 0;

		next = end_of_statement(at, end);
		if (*at != '#')
			found->word = port_telling_word(tree, at, next - at);
		while (at + length < next && isalnum((unsigned char)at[length]))
			length++;
		if (!found->mnemonic && isalpha((unsigned char)*at) &&
		    (length != strlen("nop") || strncmp(at, "nop", length) != 0))
			found->mnemonic = port_name_of(tree, at, length);
	}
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
	struct asm_text found = { 0 };
	struct port_mark *mark;

	if (!port_token_is_in(keyword, "asm __asm __asm__ ") || !is_statement(scanner, tokens, at))
		return;
	at++;
	while (port_is_in(tokens, at, "volatile __volatile __volatile__ inline __inline__ goto "))
		at++;
	if (!port_is(tokens, at, "("))
		return;
	for (; at < tokens->count && !port_is_in(tokens, at, ": :: ; "); at++)
		if (tokens->items[at].kind == PORT_STRING)
			read_template(&found, scanner->tree, &tokens->items[at]);
	if (!found.word && !found.mnemonic)
		return;
	mark = port_mark_add(scanner, PORT_MARK_INLINE_ASSEMBLY, keyword->line,
			     found.word ?: found.mnemonic,
			     found.word ? port_assembly_builds(found.word->text) : 0);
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
