/* Follows the functions and loops of a file by its braces, and notes where names are used. */
#include "libpp/advice/port/idioms.h"
#include "libpp/advice/port/scan.h"

/* These take parentheses in the head of a function, but are not its name. */
#define NOT_NAMES "__attribute__ __declspec alignas _Alignas decltype noexcept throw requires "
/* These come just before the body of a function. A semicolon does so in K&R's C. */
#define BEFORE_BODY ") ; const noexcept override final "

static void add_twin(struct port_twins *twins, struct port_function *function, unsigned int builds)
{
	twins->builds |= builds;
	for (size_t i = 0; i < PORT_CPUS; i++)
		if (builds & port_cpus[i].builds && !twins->functions[i])
			twins->functions[i] = function;
}

static struct port_function *add_function(struct port_scanner *scanner,
					  const struct port_token *head)
{
	struct port_function *function = port_new(scanner->tree, struct port_function);
	unsigned int named = port_words_read(head->text, head->length, NULL).builds;
	unsigned int builds = scanner->branch->builds;
	struct port_file *file = scanner->file;

	*function = (struct port_function){ .name = head->name,
					    .file = file,
					    .branch = scanner->branch,
					    .first = head->line,
					    .last = head->line };
	head->name->function = function;
	scanner->branch->function = function;
	head->name->defined |= builds;
	must_push(&file->functions, function);
	if (file->named)
		builds &= file->named;
	if (!port_is_special(builds))
		return function;
	add_twin(port_function_twins(scanner->tree, function, false), function, builds);
	if (named || file->named)
		add_twin(port_function_twins(scanner->tree, function, true), function, builds);
	return function;
}

/* Gives the marks from line @first on the time of all lines from there to @last. */
static void widen_marks(struct port_scanner *scanner, uint32_t first, uint32_t last)
{
	struct port_mark *marks = scanner->file->marks.items;
	size_t count = scanner->file->marks.count;

	for (size_t i = scanner->settled_marks; i < count; i++) {
		if (marks[i].line >= first) {
			marks[i].first = first;
			marks[i].last = last;
		}
	}
	scanner->settled_marks = count;
}

static void end_statement(struct port_scanner *scanner, uint32_t line)
{
	struct port_position *position = &scanner->position;

	if (position->loop_line && position->braces <= position->loop_braces) {
		widen_marks(scanner, position->loop_line, line);
		position->loop_line = 0;
	}
	position->is_head_complete = false;
	/* The parameters of a prototype. */
	if (!position->function)
		port_leave_scope(scanner, position->braces + 1);
}

static void open_brace(struct port_scanner *scanner)
{
	struct port_position *position = &scanner->position;

	if (!position->function && position->head.name &&
	    (position->is_head_complete || port_token_is_in(&position->previous, BEFORE_BODY))) {
		position->function = add_function(scanner, &position->head);
		position->function_braces = position->braces;
	}
	position->head.name = NULL;
	position->is_head_complete = false;
	position->parentheses = 0;
	position->braces++;
}

static void close_brace(struct port_scanner *scanner, uint32_t line)
{
	struct port_position *position = &scanner->position;
	struct port_function *function = position->function;

	if (!position->braces)
		return;
	port_leave_scope(scanner, position->braces);
	position->braces--;
	position->parentheses = 0;
	end_statement(scanner, line);
	if (!function || position->braces > position->function_braces)
		return;
	function->last = line;
	if (!function->has_loop)
		widen_marks(scanner, function->first, line);
	position->function = NULL;
}

static void follow_sign(struct port_scanner *scanner, const struct port_token *token)
{
	struct port_position *position = &scanner->position;
	bool is_outside = !position->function && !position->parentheses;

	if (port_token_is(token, "(")) {
		if (is_outside && position->previous.name && !position->is_head_complete &&
		    !port_token_is_in(&position->previous, NOT_NAMES))
			position->head = position->previous;
		if (position->function && position->previous.name &&
		    !port_token_is_in(&position->previous, NOT_NAMES "if switch return sizeof "))
			scanner->branch->is_elaborate = true;
		position->parentheses++;
	} else if (port_token_is(token, ")") && position->parentheses) {
		position->parentheses--;
	} else if (port_token_is(token, "{")) {
		open_brace(scanner);
	} else if (port_token_is(token, "}")) {
		close_brace(scanner, token->line);
	} else if (port_token_is(token, ";") && !position->parentheses) {
		end_statement(scanner, token->line);
	} else if (is_outside && port_token_is_in(token, ": -> ") &&
		   port_token_is_in(&position->previous, ") const noexcept ")) {
		/* A constructor's initialisers follow, or the type of the result. */
		position->is_head_complete = true;
	}
}

static void follow_word(struct port_scanner *scanner, const struct port_token *token)
{
	struct port_position *position = &scanner->position;

	if (!position->function) {
		if (port_token_is(token, "operator")) {
			position->head = *token;
			position->is_head_complete = true;
		}
		return;
	}
	if (!port_token_is_in(token, "for while do return goto "))
		return;
	scanner->branch->diverts = true;
	if (position->loop_line || port_token_is_in(token, "return goto "))
		return;
	position->function->has_loop = true;
	position->loop_line = token->line;
	position->loop_braces = position->braces;
}

static bool is_within(const struct port_branch *branch, const struct port_branch *outer)
{
	while (branch && branch != outer)
		branch = branch->parent;
	return branch;
}

/* Tells the special branches around @definer that code outside them needs @name. */
static void note_want(const struct port_scanner *scanner, struct port_branch *definer,
		      const struct port_name *name)
{
	if (scanner->is_in_macro || scanner->file->named ||
	    !(scanner->branch->taken & PORT_GENERIC) || name->defined & PORT_GENERIC)
		return;
	for (; port_is_special(definer->builds); definer = definer->parent)
		definer->wanted = name;
}

static void note_use(struct port_scanner *scanner, const struct port_token *token)
{
	const struct port_place here = { .file = scanner->file, .line = token->line };
	const struct port_macro *macro = port_macro_of(scanner->tree, token->name);
	struct port_function *function = token->name->function;
	const struct port_branch *branch = scanner->branch;

	token->name->use = here;
	token->name->uses++;
	if (macro && macro->definition && !scanner->is_in_macro)
		must_push(&scanner->file->expansions,
			  (struct port_expansion){ .line = token->line,
						   .definition = macro->definition });
	if (macro && macro->definition && macro->definition->place.file == scanner->file)
		note_want(scanner, macro->definition->branch, token->name);
	if (!function)
		return;
	if (function->file == scanner->file)
		note_want(scanner, function->branch, token->name);
	if (function->file == scanner->file && !scanner->is_in_macro)
		function->called |= branch->taken;
	if (port_is_special(branch->builds) && branch->builds & function->branch->builds &&
	    !is_within(branch, function->branch))
		function->special_use = here;
}

void port_scan_uses(struct port_scanner *scanner, const struct port_tokens *tokens)
{
	for (size_t at = 0; at < tokens->count; at++)
		if (tokens->items[at].name && !port_is_in(tokens, (ssize_t)at - 1, ". -> "))
			note_use(scanner, &tokens->items[at]);
}

/* A label, an assertion and a hint to the compiler do not. Real assembly has a mark to show it. */
static bool does_work(const struct port_tokens *tokens)
{
	if (tokens->count == 2 && port_is(tokens, 1, ":"))
		return false;
	if (tokens->items[0].name && strcasestr(tokens->items[0].name->text, "assert"))
		return false;
	return !port_is_in(tokens, 0, "asm __asm __asm__ ");
}

void port_scan_statement(struct port_scanner *scanner, const struct port_tokens *tokens)
{
	struct port_position *position = &scanner->position;
	struct port_function *before = position->function;
	size_t known = scanner->file->marks.count;

	port_declare(scanner, tokens);
	port_find_marks(scanner, tokens);
	if (before)
		port_scan_uses(scanner, tokens);
	vec_for_each(token, tokens) {
		if (token->kind == PORT_SIGN)
			follow_sign(scanner, token);
		else if (token->name)
			follow_word(scanner, token);
		position->previous = *token;
	}
	/* Those in the head of a function are the function's. */
	for (size_t i = known; !before && i < scanner->file->marks.count; i++)
		scanner->file->marks.items[i].function = position->function;
	if ((before || position->function) && does_work(tokens))
		scanner->branch->has_code = true;
	if (port_token_is(&position->previous, "else"))
		scanner->branch->diverts = true;
}

/* As in `name:`, `EXTN(name):` and `ENTRY(name)`; or NULL. */
static const struct port_token *label_of(const struct port_tokens *tokens)
{
	if (tokens->items[0].name && port_is(tokens, 1, ":"))
		return &tokens->items[0];
	if (tokens->items[0].name && port_is(tokens, 1, "(") && port_token_at(tokens, 2)->name &&
	    port_is(tokens, 3, ")"))
		return &tokens->items[2];
	return NULL;
}

void port_scan_assembly(struct port_scanner *scanner, const struct port_tokens *tokens)
{
	const struct port_token *label = label_of(tokens);
	struct port_file *file = scanner->file;
	struct port_mark *mark = NULL;

	vec_for_each(token, tokens) {
		file->has_32_bits |= port_token_is_in(token, "pushl esp ");
		file->has_64_bits |= port_token_is_in(token, "rax rdi rsp ");
	}
	if (label)
		add_function(scanner, label);
	if (file->marks.count && file->marks.items[file->marks.count - 1].branch == scanner->branch)
		mark = &file->marks.items[file->marks.count - 1];
	/* A line that opens with a sign is a directive of the assembler's. */
	for (size_t at = label ? label - tokens->items + 1 : 0;
	     tokens->items[0].name && at < tokens->count && !(mark && mark->builds); at++) {
		const struct port_token *token = &tokens->items[at];
		struct port_name *word;

		if (!token->name)
			continue;
		if (!mark)
			mark = port_mark_add(scanner, PORT_MARK_ASSEMBLY, token->line, token->name,
					     0);
		word = port_telling_word(scanner->tree, token->text, token->length);
		if (word)
			mark->builds = port_assembly_builds(word->text);
	}
	if (mark)
		mark->last = tokens->items[0].line;
}
