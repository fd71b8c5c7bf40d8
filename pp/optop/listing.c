/* Makes the rows of a function's machine code and source. */
#include "pp/optop/listing.h"

#include <inttypes.h>

#include "libpp/code/flow.h"
#include "libpp/profile/stacks.h"
#include "libutil/text.h"

#define CONTEXT_LINES 2
/* A longer stretch of lines that have no code here is left out. */
#define LONGEST_GAP 12
#define TAB_WIDTH 4

static char *expand_tabs(const char *text)
{
	char *expanded = must_allocate(char, strlen(text) * TAB_WIDTH + 1), *to = expanded;

	for (; *text; text++) {
		size_t spaces = TAB_WIDTH - (to - expanded) % TAB_WIDTH;

		if (*text == '\t')
			to = (char *)memset(to, ' ', spaces) + spaces;
		else
			*to++ = *text;
	}
	return expanded;
}

static void add_place(struct top_row *row, const struct top_place *place)
{
	/* The call that has more than all the rest so far is the one to follow. */
	if (place->callee &&
	    (!row->symbol || place->total.weight > row->total.weight - row->self.weight))
		row->symbol = place->callee;
	pp_count_add(&row->self, place->self);
	pp_count_add(&row->total, place->total);
}

static const struct pp_symbol *function_at(const struct top_listing *listing, uint64_t address)
{
	const struct pp_image *image = listing->symbol->image;
	const struct sym_symbol *found = sym_function_at(image->binary, address);

	if (!found)
		return NULL;
	return pp_symbol_of(listing->top->feed.profile,
			    &(struct pp_symbol){ .image = image,
						 .mangled = found->name,
						 .address = found->address,
						 .size = found->size,
						 .function = found,
						 .is_named = true });
}

static void add_instruction(const struct top_listing *listing, const struct pp_flow *flow,
			    const struct pp_instruction *instruction, struct top_rows *rows)
{
	bool is_local = instruction->control != ARCH_CONTROL_CALL && instruction->target &&
			pp_flow_find(flow, instruction->target) != PP_FLOW_NONE;
	AUTO_FREE char *text = expand_tabs(instruction->text);
	char arrow = ' ';
	struct top_row *row;

	if (is_local)
		arrow = instruction->target > instruction->address ? 'v' : '^';
	row = top_add(rows, "%6" PRIx64 " %c %s", instruction->address, arrow, text);
	row->id = instruction->address;
	sym_line_at(listing->symbol->image->binary, instruction->address, &row->line);
	if (is_local)
		row->jump = instruction->target;
	else if (instruction->target)
		row->symbol = function_at(listing, instruction->target);
}

static struct top_row *row_holding(const struct top_rows *rows, uint64_t address)
{
	size_t low = 0, high = rows->count;

	while (low + 1 < high) {
		size_t middle = low + (high - low) / 2;

		if (rows->items[middle].id <= address)
			low = middle;
		else
			high = middle;
	}
	return &rows->items[low];
}

static bool is_of_symbol(const struct pp_selection *run, const struct pp_sample *sample,
			 void *symbol)
{
	return sample->frame->location->symbol == symbol;
}

int top_list_machine_code(const struct top_listing *listing, struct top_rows *rows,
			  struct error *err)
{
	const struct pp_selection *selection = listing->top->selection;
	AUTO_ROWS struct pp_row *root = NULL;
	struct pp_flow flow = { 0 };
	int ret;

	if (!pp_symbol_has_code(listing->symbol))
		return pp_symbol_explain_no_code(listing->symbol, err);
	root = pp_group(&(struct pp_query){ .selection = selection,
					    .levels = { PP_KEYS("function"), PP_KEYS("detail") },
					    .accepts = is_of_symbol,
					    .ctx = (void *)listing->symbol });
	if (root->rows.count)
		ret = pp_flow_build(&flow, selection, root->rows.items[0], err);
	else
		ret = pp_flow_build_uncounted(&flow, selection, listing->symbol, err);
	for (size_t i = 0; !ret && i < flow.instructions.count; i++)
		add_instruction(listing, &flow, &flow.instructions.items[i], rows);
	for (size_t i = 0; rows->count && i < listing->places.count; i++) {
		const struct top_place *place = &listing->places.items[i];

		if (place->location->symbol == listing->symbol)
			add_place(row_holding(rows, pp_location_address(place->location)), place);
	}
	pp_flow_free(&flow);
	return ret;
}

/* A line that has code, or samples. */
struct mark {
	struct sym_line line;
	const struct top_place *place; /* or NULL */
	bool is_call; /* of an inlined function that has the place */
};

struct marks {
	struct mark *items;
	size_t count;
	size_t capacity;
};

static void add_mark(struct marks *marks, struct sym_line line, const struct top_place *place)
{
	if (line.file && line.line)
		must_push(marks, (struct mark){ .line = line, .place = place });
}

static bool is_line_of_inner_call(const struct pp_calls *calls, const struct pp_call *call)
{
	for (const struct pp_call *inner = calls->items; inner < call; inner++)
		if (inner->line.file == call->line.file && inner->line.line == call->line.line)
			return true;
	return false;
}

/* A line's total includes what was inlined there. */
static void mark_inlined_calls(const struct top_listing *listing, const struct top_place *place,
			       struct marks *marks)
{
	const struct pp_profile *profile = listing->top->feed.profile;
	struct pp_calls calls = { 0 };

	pp_location_expand(profile, place->location, true, &calls);
	vec_for_each(call, &calls) {
		if (call > calls.items && call->line.file && call->line.line &&
		    !is_line_of_inner_call(&calls, call))
			must_push(marks, (struct mark){ .line = call->line,
							.place = place,
							.is_call = true });
		if (pp_function_of(profile, call->symbol) == listing->function)
			break;
	}
	vec_free(&calls);
}

/* The function's own file comes before those of what was inlined into it. */
static int compare_marks(const void *left, const void *right, void *own_file)
{
	const struct sym_line *a = &((const struct mark *)left)->line,
			      *b = &((const struct mark *)right)->line;

	if (a->file == b->file)
		return COMPARE(a->line, b->line);
	if (a->file == own_file || b->file == own_file)
		return a->file == own_file ? -1 : 1;
	return strcmp(a->file, b->file) ?: COMPARE(a->file, b->file);
}

static struct top_row *add_line(struct top_rows *rows, const struct pp_source *source,
				struct sym_line line)
{
	AUTO_FREE char *raw = NULL;
	AUTO_FREE char *text = NULL;
	struct top_row *row;
	size_t size;
	FILE *out = must(open_memstream(&raw, &size));

	if (line.line <= pp_source_line_count(source))
		pp_source_put_line(out, source, line.line);
	fclose(out);
	text = expand_tabs(must(raw));
	row = top_add(rows, "%5u  %s", line.line, text);
	row->line = line;
	row->id = top_hash(line.line, line.file);
	return row;
}

/* Lists the marks from @first that are near each other, and returns the one after them. */
static const struct mark *add_stretch(struct top_rows *rows, const struct pp_source *source,
				      const struct mark *first, const struct mark *end)
{
	size_t known = pp_source_line_count(source);
	struct sym_line line = first->line;
	const struct mark *mark = first;
	uint64_t last = line.line;

	top_add(rows, "%s%s%s", line.file, known ? "" : ": the file is missing; see --search-dirs",
		source->warning ? ": edited since it was compiled" : "")
		->is_heading = true;
	if (line.line <= known)
		line.line -= MIN(line.line - 1, CONTEXT_LINES);
	while (line.line && line.line <= last) {
		struct top_row *row = add_line(rows, source, line);
		bool is_near;

		for (; mark < end && mark->line.file == line.file && mark->line.line == line.line;
		     mark++) {
			if (mark->is_call)
				pp_count_add(&row->total, mark->place->total);
			else if (mark->place)
				add_place(row, mark->place);
			last = MAX(line.line, MIN((uint64_t)line.line + CONTEXT_LINES, known));
		}
		is_near = mark < end && mark->line.file == line.file &&
			  (mark->line.line > known || mark->line.line - line.line <= LONGEST_GAP);
		if (is_near)
			last = MAX(last, mark->line.line);
		line.line = is_near && line.line >= known ? mark->line.line : line.line + 1;
	}
	return mark;
}

static void add_places_without_line(const struct top_listing *listing, struct top_rows *rows)
{
	struct top_row *row = NULL;

	vec_for_each(place, &listing->places) {
		struct sym_line line = pp_location_line(place->location);

		if (line.file && line.line)
			continue;
		if (!row)
			row = top_add(rows, "%5s  [code that has no line]", "");
		add_place(row, place);
	}
}

bool top_list_source(const struct top_listing *listing, const struct top_rows *machine,
		     struct top_rows *rows)
{
	const struct top *top = listing->top;
	struct marks marks = { 0 };
	struct pp_sources sources;
	bool has_text = false;

	vec_for_each(row, machine)
		add_mark(&marks, row->line, NULL);
	vec_for_each(place, &listing->places) {
		add_mark(&marks, pp_location_line(place->location), place);
		if (top->feed.profile->has_stacks)
			mark_inlined_calls(listing, place, &marks);
	}
	if (!marks.count)
		return false;
	qsort_r(marks.items, marks.count, sizeof(struct mark), compare_marks,
		(void *)pp_symbol_line(listing->symbol).file);
	add_places_without_line(listing, rows);
	pp_sources_init(&sources, top->feed.profile, top->sources, top->selection->notes);
	for (const struct mark *mark = marks.items, *end = mark + marks.count; mark < end;) {
		struct pp_source *source =
			pp_source_find(&sources, listing->symbol->image, mark->line.file);

		pp_source_load(&sources, source);
		has_text |= pp_source_line_count(source) > 0;
		mark = add_stretch(rows, source, mark, end);
	}
	pp_sources_free(&sources);
	vec_free(&marks);
	return has_text;
}
