/* Reads one file as a preprocessor would, but for every build at once. */
#include "libpp/advice/port/idioms.h"
#include "libpp/advice/port/scan.h"
#include "libutil/text.h"

#define DEEPEST_CONDITIONAL 200
#define MOST_TOKENS 4096 /* of a statement or directive */
#define LONGEST_DIRECTIVE 100

/* A conditional whose #endif is still to come. */
struct open {
	struct port_conditional *conditional;
	struct port_branch *latest;
	/* The builds that may have passed over all its branches so far, and those that have. */
	unsigned int may_remain;
	unsigned int remain;
	unsigned int guessed; /* those of the latter that a special branch is guessed to take */
	bool tests_cpu; /* or one around it does */
	bool is_unsure; /* of a condition so far */
	const struct port_name *absent; /* the macro of an #ifndef */
	struct port_position before;
	struct port_position after; /* its first branch that can be compiled */
	bool has_after;
};

struct reader {
	struct port_scanner scanner;
	VEC(struct open) open;
	size_t too_deep; /* conditionals beyond those, which are ignored */
	struct port_tokens tokens;
};

static struct open *innermost(const struct reader *reader)
{
	return reader->open.count ? &reader->open.items[reader->open.count - 1] : NULL;
}

static const char *directive_text(const struct reader *reader)
{
	char text[LONGEST_DIRECTIVE + 1] = "#";
	const char *end = NULL;
	size_t length = 1;

	vec_for_each(token, &reader->tokens) {
		if (length + token->length + 1 > LONGEST_DIRECTIVE)
			return port_format(reader->scanner.tree, "%s ...", text);
		if (end && end != token->text)
			text[length++] = ' ';
		memcpy(text + length, token->text, token->length);
		length += token->length;
		end = token->text + token->length;
	}
	return port_format(reader->scanner.tree, "%s", text);
}

static struct port_truth read_condition(const struct reader *reader)
{
	const struct port_tokens *tokens = &reader->tokens;
	const struct port_name *name = port_token_at(tokens, 1)->name;
	struct port_truth truth = { .unsure = PORT_ALL };
	struct port_value value;

	if (port_is(tokens, 0, "else"))
		return (struct port_truth){ .holds = PORT_ALL };
	if (port_is_in(tokens, 0, "if elif ")) {
		value = port_evaluate(reader->scanner.tree, tokens, 1);
		return port_value_truth(&value);
	}
	if (name)
		truth = port_is_defined(reader->scanner.tree, name);
	if (port_is_in(tokens, 0, "ifndef elifndef "))
		truth.holds ^= PORT_ALL;
	return truth;
}

/* Within a branch that is off, a choice between architectures still shows what each would get. */
static unsigned int taken_within(const struct open *open, const struct port_branch *parent,
				 unsigned int taken)
{
	bool is_choice = port_is_special(taken) || (open->latest && open->latest->taken);

	return taken & (!parent->taken && is_choice ? parent->builds : parent->taken);
}

/* A macro that no source sets counts as unset, unless a special branch needs it: the build is then
 * guessed to set it. So `__SSE2__ || FORCE_SIMD` and `__SSE2__ && HAVE_SIMD` are both x86's.
 */
static void choose_builds(struct open *open, struct port_branch *branch, struct port_truth truth)
{
	unsigned int may = (truth.holds | truth.unsure) & open->may_remain;
	unsigned int taken = truth.holds & open->remain;

	open->may_remain &= ~(truth.holds & ~truth.unsure);
	if (port_is_special(may)) {
		taken = may & open->remain;
		open->guessed |= taken & ~truth.holds;
		open->remain &= ~truth.holds;
	} else {
		if (port_is_special(taken))
			may = taken;
		else
			taken &= ~open->guessed;
		open->remain &= ~taken;
		/* As after #ifndef HAVE_SSE2: either branch may be the build's choice. */
		if (taken & PORT_GENERIC && port_is_special(truth.unsure))
			open->remain |= open->may_remain;
	}
	open->is_unsure |= truth.unsure != 0;
	open->tests_cpu |= may && may != PORT_ALL;
	branch->names_cpu = port_is_special(may);
	branch->builds = may & branch->parent->builds;
	branch->taken = taken_within(open, branch->parent, taken);
}

static void note_macros(const struct reader *reader, struct port_conditional *conditional)
{
	vec_for_each(token, &reader->tokens) {
		const struct port_predefined *predefined;
		const struct port_macro *macro;
		struct port_words words;

		if (!token->name)
			continue;
		predefined = port_predefined_find(token->name->text);
		if (predefined || token->name->intrinsic) {
			conditional->is_direct |=
				!predefined || port_is_special(predefined->builds);
			continue;
		}
		macro = port_macro_of(reader->scanner.tree, token->name);
		words = port_words_read(token->text, token->length, NULL);
		conditional->is_hearsay |= macro && macro->is_hearsay;
		conditional->is_direct |= words.builds & PORT_NAMED;
		/* Whatever such as USE_NEON was worked out to be, someone has seen to that CPU. */
		if (!words.is_negative)
			conditional->served |= words.builds & PORT_NAMED;
	}
}

static void open_branch(struct reader *reader)
{
	struct port_scanner *scanner = &reader->scanner;
	struct port_branch *branch = port_new(scanner->tree, struct port_branch);
	struct open *open = innermost(reader);

	branch->conditional = open->conditional;
	branch->parent = scanner->branch;
	branch->first = reader->tokens.items[0].line;
	branch->directive = directive_text(reader);
	choose_builds(open, branch, read_condition(reader));
	note_macros(reader, open->conditional);
	branch->is_guess = open->guessed || branch->parent->is_guess ||
			   (open->conditional->is_hearsay && open->tests_cpu);
	if (open->latest)
		open->latest->next = branch;
	else
		open->conditional->branches = branch;
	open->latest = branch;
	open->absent = port_is(&reader->tokens, 0, "ifndef") ?
			       port_token_at(&reader->tokens, 1)->name :
			       NULL;
	scanner->branch = branch;
	must_push(&scanner->file->branches, branch);
}

static void close_branch(struct reader *reader, uint32_t line)
{
	struct port_scanner *scanner = &reader->scanner;
	struct port_branch *branch = scanner->branch, *parent = branch->parent;
	struct open *open = innermost(reader);

	branch->last = line;
	if (branch->has_code && branch->names_cpu)
		branch->served |= branch->builds;
	open->conditional->served |= branch->served;
	if (branch->names_cpu)
		open->conditional->served |= branch->builds & ~branch->broken;
	open->conditional->broken |= branch->broken;
	if (branch->has_code && !branch->names_cpu)
		open->conditional->has_generic_code = true;
	if (open->conditional->function)
		open->conditional->function->served |= branch->served;
	parent->function = branch->function ?: parent->function;
	parent->served |= branch->served;
	parent->broken |= branch->broken;
	parent->has_code |= branch->has_code;
	parent->is_elaborate |= branch->is_elaborate;
	parent->diverts |= branch->diverts;
	if (branch->builds && !open->has_after) {
		open->after = scanner->position;
		open->has_after = true;
	}
	/* Branches may each give a function its own head, and share the body. */
	if (scanner->position.function && scanner->position.function != open->before.function)
		scanner->position.function->last = line;
	scanner->position = open->before;
	scanner->branch = parent;
}

static void read_if(struct reader *reader)
{
	struct port_scanner *scanner = &reader->scanner;
	struct open open = { .may_remain = PORT_ALL,
			     .remain = PORT_ALL,
			     .tests_cpu = reader->open.count && innermost(reader)->tests_cpu,
			     .before = scanner->position };

	if (reader->open.count == DEEPEST_CONDITIONAL) {
		reader->too_deep++;
		return;
	}
	open.conditional = port_new(scanner->tree, struct port_conditional);
	open.conditional->function = scanner->position.function;
	must_push(&reader->open, open);
	open_branch(reader);
}

static void read_else(struct reader *reader)
{
	if (!reader->open.count || reader->too_deep)
		return;
	close_branch(reader, reader->tokens.items[0].line);
	open_branch(reader);
}

static void close_conditional(struct reader *reader, uint32_t line)
{
	struct open *open = innermost(reader);

	close_branch(reader, line);

	if (open->has_after)
		reader->scanner.position = open->after;
	reader->open.count--;
}

static void read_endif(struct reader *reader)
{
	if (reader->too_deep)
		reader->too_deep--;
	else if (reader->open.count)
		close_conditional(reader, reader->tokens.items[0].line);
}

/* The compiler's macros stay as they are. A configure script's, such as HAVE_NEON, is true only of
 * the machine that it ran on.
 */
static bool is_set_from_outside(const struct reader *reader, const struct port_name *name)
{
	const struct port_predefined *predefined = port_predefined_find(name->text);
	struct port_words words = port_words_read(name->text, strlen(name->text), NULL);
	const struct open *open = innermost(reader);

	if (predefined)
		return !predefined->may_be_supplied;
	return words.builds && words.is_switch && !words.is_negative && reader->tokens.count <= 3 &&
	       !port_token_at(&reader->tokens, 2)->name && !(open && open->tests_cpu) &&
	       !port_macro_of(reader->scanner.tree, name);
}

/* What one source does to a header's macro holds only in that unit. */
static struct port_macro *shadow_macro(struct port_tree *tree, struct port_name *name,
				       struct port_macro *of_header)
{
	struct port_macro *own = port_new(tree, struct port_macro);

	*own = *of_header;
	own->unit = tree->unit;
	own->shadowed = of_header;
	name->macro = own;
	return own;
}

/* NULL if the directive changes nothing that is known. */
static struct port_macro *set_macro(struct reader *reader, struct port_name *name,
				    const struct port_value *value)
{
	struct port_tree *tree = reader->scanner.tree;
	struct port_macro *macro = port_macro_of(tree, name);
	unsigned int builds = reader->scanner.branch->taken;

	if (!builds || is_set_from_outside(reader, name))
		return macro;
	if (!macro) {
		macro = port_new(tree, struct port_macro);
		macro->unit = reader->scanner.file->is_header ? NULL : tree->unit;
		name->macro = macro;
	} else if (!macro->unit && !reader->scanner.file->is_header) {
		macro = shadow_macro(tree, name, macro);
	}
	macro->is_hearsay |= reader->scanner.branch->is_guess;
	macro->defined |= builds;
	macro->value.unsure = (macro->value.unsure & ~builds) | (value->unsure & builds);
	macro->value.unsigned_in &= ~builds;
	macro->value.unsigned_in |= value->unsigned_in & builds;
	for (int build = 0; build < PORT_BUILDS; build++)
		if (builds & PORT_BIT(build))
			macro->value.in[build] = value->in[build];
	return macro;
}

/* Returns whether the body is code that may differ between architectures. */
static bool scan_body(struct reader *reader, size_t first, bool has_arguments)
{
	struct port_scanner *scanner = &reader->scanner;
	const struct port_tokens body = { .items = reader->tokens.items + first,
					  .count = reader->tokens.count - first };
	size_t known = scanner->file->marks.count;
	bool is_code = has_arguments && body.count && !port_is(&body, 0, "__attribute__") &&
		       !port_is(&body, 1, "##");

	if (scanner->file->language != PORT_C)
		return false;
	scanner->is_in_macro = true;
	port_find_size(scanner, &reader->tokens, 1);
	port_find_marks(scanner, &body);
	port_scan_uses(scanner, &body);
	scanner->is_in_macro = false;
	scanner->branch->has_code |= is_code;
	for (size_t i = known; i < scanner->file->marks.count; i++) {
		struct port_mark *mark = &scanner->file->marks.items[i];

		if (port_mark_is_of_cpu(mark)) {
			mark->first = reader->tokens.items[0].line;
			return true;
		}
	}
	return is_code && reader->open.count && innermost(reader)->tests_cpu;
}

static void read_define(struct reader *reader)
{
	struct port_scanner *scanner = &reader->scanner;
	const struct port_tokens *tokens = &reader->tokens;
	const struct port_token *word = port_token_at(tokens, 1);
	bool has_arguments = word->name && word->text[word->length] == '(';
	struct port_value value = { .unsure = PORT_ALL };
	struct port_definition *definition;
	struct port_macro *macro;
	size_t body = 2;

	if (!word->name)
		return;
	while (has_arguments && body < tokens->count && !port_is(tokens, body - 1, ")"))
		body++;
	if (!has_arguments)
		value = port_evaluate(scanner->tree, tokens, body);
	/* It is only a default. */
	if (reader->open.count && innermost(reader)->absent == word->name)
		value.unsure = PORT_ALL;
	word->name->defined |= scanner->branch->builds;
	macro = set_macro(reader, word->name, &value);
	if (!scan_body(reader, body, has_arguments) || !macro)
		return;
	definition = port_new(scanner->tree, struct port_definition);
	definition->place = (struct port_place){ .file = scanner->file, .line = word->line };
	definition->branch = scanner->branch;
	definition->earlier = macro->definition;
	macro->definition = definition;
}

static void read_undef(struct reader *reader)
{
	struct port_name *name = port_token_at(&reader->tokens, 1)->name;
	const struct port_value zero = { 0 };
	struct port_macro *macro = name ? port_macro_of(reader->scanner.tree, name) : NULL;

	/* A guess at the branch must not make a macro special. */
	if (!macro ||
	    (reader->open.count && innermost(reader)->is_unsure && innermost(reader)->tests_cpu))
		return;
	macro = set_macro(reader, name, &zero);
	macro->defined &= ~reader->scanner.branch->taken;
}

static void read_include(struct reader *reader)
{
	struct port_scanner *scanner = &reader->scanner;
	const struct port_token *token = port_token_at(&reader->tokens, 1);
	const struct port_place here = { .file = scanner->file, .line = token->line };
	bool is_quoted = *token->text == '"';
	bool is_compiled = scanner->branch->builds;
	const struct port_branch *whole;
	struct port_file *included;
	struct port_name *name;

	if (!is_quoted && *token->text != '<')
		return;
	name = port_name_of(scanner->tree, token->text + 1, strcspn(token->text + 1, "\">\n"));
	if (port_header_translates(name->text)) {
		if (is_compiled)
			scanner->file->translated |= port_header_translates(name->text);
		return;
	}
	if (port_header_builds(name->text)) {
		if (is_compiled)
			port_mark_add(scanner, PORT_MARK_HEADER, token->line, name,
				      port_header_builds(name->text));
		return;
	}
	included = port_tree_include(scanner->tree, scanner->file, name->text, is_quoted);
	if (!included || included == scanner->file)
		return;
	must_push(&included->includers, here);
	if (!is_compiled)
		return;
	port_file_read(scanner->tree, included);
	scanner->file->translated |= included->translated;
	/* A header that is for one architecture, or is part of a function, is as good as written here. */
	whole = included->branches.items[0];
	if (included->named || whole->broken || scanner->position.function)
		scanner->branch->has_code |= whole->has_code;
}

static void read_error(struct reader *reader)
{
	reader->scanner.branch->has_error = true;
	reader->scanner.branch->broken |= reader->scanner.branch->taken;
}

static void read_directive(struct reader *reader)
{
	static const struct {
		const char *names;
		void (*read)(struct reader *reader);
		bool always_counts; /* even where no build compiles */
	} directives[] = {
		{ .names = "if ifdef ifndef ", .read = read_if, .always_counts = true },
		{ .names = "elif elifdef elifndef else ",
		  .read = read_else,
		  .always_counts = true },
		{ .names = "endif ", .read = read_endif, .always_counts = true },
		{ .names = "define ", .read = read_define },
		{ .names = "undef ", .read = read_undef },
		{ .names = "include ", .read = read_include, .always_counts = true },
		{ .names = "error ", .read = read_error },
	};

	for (size_t i = 0; i < ARRAY_SIZE(directives); i++)
		if (port_is_in(&reader->tokens, 0, directives[i].names) &&
		    (directives[i].always_counts || reader->scanner.branch->builds))
			directives[i].read(reader);
}

static void keep_token(struct reader *reader, struct port_token token)
{
	if (token.kind == PORT_WORD)
		token.name = port_name_of(reader->scanner.tree, token.text, token.length);
	must_push(&reader->tokens, token);
}

static bool opens_directive(const struct port_token *token)
{
	return token->starts_line && port_token_is(token, "#");
}

/* These two return the token that follows what they took. */
static struct port_token take_directive(struct reader *reader, struct port_lexer *lexer)
{
	struct port_token token = port_lexer_next(lexer);

	for (; !token.starts_line; token = port_lexer_next(lexer))
		if (reader->tokens.count < MOST_TOKENS)
			keep_token(reader, token);
	read_directive(reader);
	return token;
}

static struct port_token take_code(struct reader *reader, struct port_lexer *lexer,
				   struct port_token token)
{
	bool is_c = lexer->language == PORT_C;
	bool is_over;

	do {
		keep_token(reader, token);
		is_over = is_c && token.kind == PORT_SIGN && strchr(";{}", *token.text);
		token = port_lexer_next(lexer);
		is_over |= token.kind == PORT_END || opens_directive(&token);
		is_over |= !is_c && token.starts_line;
	} while (!is_over && reader->tokens.count < MOST_TOKENS);
	if (reader->scanner.branch->builds && is_c)
		port_scan_statement(&reader->scanner, &reader->tokens);
	else if (reader->scanner.branch->builds)
		port_scan_assembly(&reader->scanner, &reader->tokens);
	return token;
}

void port_file_scan(struct port_tree *tree, struct port_file *file, char *text)
{
	struct port_branch *whole = port_new(tree, struct port_branch);
	struct reader reader = { .scanner = { .tree = tree, .file = file, .branch = whole } };
	struct port_lexer lexer;
	struct port_token token;

	*whole = (struct port_branch){ .last = UINT32_MAX, .builds = PORT_ALL, .taken = PORT_ALL };
	must_push(&file->branches, whole);
	port_lexer_init(&lexer, text, file->language);
	for (token = port_lexer_next(&lexer); token.kind != PORT_END; reader.tokens.count = 0) {
		if (opens_directive(&token))
			token = take_directive(&reader, &lexer);
		else
			token = take_code(&reader, &lexer, token);
	}
	while (reader.open.count)
		close_conditional(&reader, token.line);
	port_leave_scope(&reader.scanner, 0);
	port_lexer_free(&lexer);
	vec_free(&reader.scanner.hidden);
	vec_free(&reader.open);
	vec_free(&reader.tokens);
}
