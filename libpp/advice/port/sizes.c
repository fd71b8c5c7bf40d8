/* Finds constants that stand for the size of a page or of a cache line. */
#include <ctype.h>

#include "libpp/advice/port/scan.h"
#include "libutil/text.h"

#define LONGEST_NAME 63
#define USUAL_PAGE 4096
#define USUAL_LINE 64

/* Names are matched in lower case, without their underscores. */
static const struct subject {
	enum port_mark_kind kind;
	const char *const *globs;
	unsigned int least, most; /* bytes */
} subjects[] = {
	{ .kind = PORT_MARK_PAGE,
	  .globs = TEXT_GLOBS("pagesize", "pagesz", "pgsize", "pagebytes", "pageshift", "pagemask",
			      "kpagesize", "*ospagesize", "*syspagesize", "*systempagesize",
			      "*vmpagesize", "*mempagesize", "*memorypagesize"),
	  .least = USUAL_PAGE,
	  .most = 16384 },
	{ .kind = PORT_MARK_SOME_PAGE,
	  .globs = TEXT_GLOBS("page", "*pagesize", "*pagesz", "*pagebytes", "*pageshift",
			      "*pagemask"),
	  .least = USUAL_PAGE,
	  .most = 16384 },
	{ .kind = PORT_MARK_CACHE_LINE,
	  .globs = TEXT_GLOBS("*cacheline", "*cachelinesize", "*cachelinesz", "*cachelinebytes",
			      "*cachelineshift", "*cachelinelen*", "l1cachebytes", "*cachealign*"),
	  .least = 32,
	  .most = USUAL_LINE },
};

/* A bound, a default or a database's page is no claim about the machine. */
static const char *const *const other_sizes =
	TEXT_GLOBS("*default*", "*min*", "*max*", "*db*", "*flash*", "*nand*", "*disk*", "*log*");

static const struct subject *subject_of(const struct port_token *token)
{
	char name[LONGEST_NAME + 1];
	size_t length = 0;

	for (size_t i = 0; i < token->length && length < LONGEST_NAME; i++)
		if (token->text[i] != '_')
			name[length++] = tolower((unsigned char)token->text[i]);
	name[length] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++)
		if (text_matches(subjects[i].globs, name) && !text_matches(other_sizes, name))
			return &subjects[i];
	return NULL;
}

/* The value of the literal numbers from @first to the end of the declarator, or 0. */
static uint64_t constant_at(const struct port_scanner *scanner, const struct port_tokens *tokens,
			    size_t first)
{
	struct port_tokens expression = { .items = tokens->items + first };
	struct port_value value;

	for (size_t at = first; at < tokens->count && !port_is_in(tokens, at, "; , "); at++) {
		if (tokens->items[at].name)
			return 0;
		expression.count++;
	}
	value = port_evaluate(scanner->tree, &expression, 0);
	return value.unsure ? 0 : value.in[0];
}

static void add_size(struct port_scanner *scanner, enum port_mark_kind kind,
		     const struct port_token *token, unsigned int bytes)
{
	struct port_mark *mark = port_mark_add(scanner, kind, token->line, token->name, 0);

	mark->bytes = bytes;
}

static void find_named(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at,
		       size_t first)
{
	const struct port_token *token = &tokens->items[at];
	uint64_t bytes = constant_at(scanner, tokens, first);
	const struct subject *subject = bytes ? subject_of(token) : NULL;

	if (!subject)
		return;
	if (strcasestr(token->name->text, "shift"))
		bytes = 1ULL << (bytes & 63);
	else if (strcasestr(token->name->text, "mask"))
		bytes = (bytes & 1 ? bytes : ~bytes) + 1;
	if (bytes >= subject->least && bytes <= subject->most && powerof2(bytes))
		add_size(scanner, subject->kind, token, bytes);
}

/* Whether a number among the arguments rounds to, or steps by, the usual page. */
static bool has_page_literal(const struct port_tokens *tokens, size_t at)
{
	int open = 0;

	for (at++; at < tokens->count; at++) {
		int64_t value;

		if (port_is(tokens, at, "("))
			open++;
		else if (port_is(tokens, at, ")"))
			open--;
		if (!open || port_is_in(tokens, at, "mprotect madvise msync "))
			break;
		if (port_token_integer(&tokens->items[at], &value) &&
		    (value == USUAL_PAGE || value == USUAL_PAGE - 1))
			return true;
	}
	return false;
}

/* An array may be aligned for vectors, so it does not count. */
static bool is_aligned_to_line(const struct port_tokens *tokens, size_t at)
{
	int64_t value;

	return port_is(tokens, at + 1, "(") && port_is(tokens, at + 3, ")") &&
	       port_token_integer(&tokens->items[at + 2], &value) && value == USUAL_LINE &&
	       !port_is(tokens, (ssize_t)at - 4, "]") && !port_is(tokens, tokens->count - 2, "]") &&
	       !port_is(tokens, tokens->count - 2, "=");
}

void port_find_size(struct port_scanner *scanner, const struct port_tokens *tokens, size_t at)
{
	const struct port_token *token = &tokens->items[at];

	if (at == 1 && scanner->is_in_macro && port_is(tokens, 0, "define")) {
		find_named(scanner, tokens, at, at + 1);
	} else if (port_is(tokens, at + 1, "=")) {
		if (!port_is_in(tokens, (ssize_t)at - 1, ". -> "))
			find_named(scanner, tokens, at, at + 2);
	} else if (port_token_is_in(token, "_SC_PAGESIZE _SC_PAGE_SIZE getpagesize AT_PAGESZ ")) {
		scanner->file->asks_page_size = true;
	} else if (port_token_is_in(token, "mmap posix_memalign aligned_alloc memalign ")) {
		scanner->file->maps_memory = true;
	} else if (port_token_is_in(token, "mprotect madvise msync ")) {
		scanner->file->maps_memory = true;
		if (has_page_literal(tokens, at))
			add_size(scanner, PORT_MARK_PAGE, token, USUAL_PAGE);
	} else if (port_token_is_in(token, "alignas _Alignas aligned __aligned__ ")) {
		if (is_aligned_to_line(tokens, at))
			add_size(scanner, PORT_MARK_ALIGNMENT, token, USUAL_LINE);
	}
}
