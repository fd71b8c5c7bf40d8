/* Lists the sampled functions' instructions in objdump's layout, the busiest function first. */
#include <inttypes.h>

#include "pp/opannotate/annotate.h"
#include "pp/opannotate/arrows.h"
#include "libsym/disasm.h"
#include "libutil/text.h"

/* objdump's column for an x86 instruction's bytes. */
#define RAW_BYTES_WIDTH 21

struct listing {
	FILE *out;
	struct pp_annotation *annotation;
	struct pp_listing_style style;
	/* Samples by image: those whose binary is missing, those in none of its known functions,
	 * and those of a runtime's functions.
	 */
	uint64_t *without_code;
	uint64_t *without_function;
	uint64_t *only_lines;
	/* Of what was printed last. */
	const struct pp_image *image;
	struct sym_disasm *disasm; /* NULL if the image's machine is not known */
	const char *section;
	struct sym_line line;
	/* With --flow, within a function. */
	struct pp_flow flow;
	struct pp_arrows arrows;
	size_t at; /* the instruction */
};

static void put_margin(const struct listing *listing, const struct pp_count *counts, bool is_above)
{
	pp_annotation_margin(listing->out, listing->annotation, counts);
	if (listing->arrows.rows)
		pp_arrows_put(listing->out, &listing->arrows, listing->at, is_above);
}

/* A line with no samples: @before, a text of the user's, then @after. */
static void put_plain(const struct listing *listing, const char *before, const char *text,
		      const char *after)
{
	put_margin(listing, NULL, true);
	fputs(before, listing->out);
	text_put(listing->out, text);
	fprintf(listing->out, "%s\n", after);
}

static void put_empty(const struct listing *listing)
{
	put_plain(listing, "", "", "");
}

static void enter_image(struct listing *listing, const struct pp_image *image)
{
	struct error problem;
	char format[64];

	if (image == listing->image)
		return;
	sym_disasm_close(listing->disasm);
	listing->image = image;
	listing->disasm = NULL;
	listing->section = "";
	if (sym_disasm_open(&listing->disasm, image->binary, listing->style.disassembler_options,
			    &problem)) {
		pp_note_problem(listing->annotation->selection->notes, &problem);
		return;
	}
	snprintf(format, sizeof(format), ":     file format %s",
		 sym_disasm_format(listing->disasm));
	put_empty(listing);
	put_plain(listing, "", sym_image_path(image->binary), format);
	put_empty(listing);
}

static void put_label(struct listing *listing, const struct pp_row *row)
{
	const struct pp_symbol *symbol = pp_row_symbol(row);
	const char *section = sym_disasm_section(listing->disasm, symbol->function);
	int digits = text_starts_with(sym_disasm_format(listing->disasm), "elf64") ? 16 : 8;
	FILE *out = listing->out;

	if (strcmp(section, listing->section)) {
		listing->section = section;
		put_empty(listing);
		put_plain(listing, "Disassembly of section ", section, ":");
	}
	put_empty(listing);
	fprintf(out, "%0*" PRIx64 " <", digits, symbol->address);
	text_put(out, listing->style.demangle ? symbol->name : symbol->mangled);
	fputs(">: /* ", out);
	text_put(out, symbol->name);
	fputs(" total: ", out);
	pp_annotation_counts(out, listing->annotation, row->counts);
	fputs(" */\n", out);
}

/* Before an instruction, its source line, unless the one before had the same. */
static void put_source(struct listing *listing, uint64_t address)
{
	struct pp_sources *sources = &listing->annotation->sources;
	struct pp_source *source = NULL;
	struct sym_line line;
	char number[16];
	bool has_text;

	if (!sym_line_at(listing->image->binary, address, &line) ||
	    (line.file == listing->line.file && line.line == listing->line.line))
		return;
	listing->line = line;
	if (listing->style.source) {
		source = pp_source_find(sources, listing->image, line.file);
		pp_source_load(sources, source);
	}
	has_text = source && line.line <= pp_source_line_count(source);
	if (listing->style.line_numbers || !has_text) {
		snprintf(number, sizeof(number), ":%u", line.line);
		put_plain(listing, "", line.file, number);
	}
	if (has_text) {
		put_margin(listing, NULL, true);
		pp_source_put_line(listing->out, source, line.line);
		fputc('\n', listing->out);
	}
}

static void put_instruction(const struct listing *listing, uint64_t address,
			    const struct sym_instruction *instruction, const struct pp_row *row)
{
	FILE *out = listing->out;
	int width = 0;

	put_margin(listing, row ? row->counts : NULL, false);
	fprintf(out, "%8" PRIx64 ":\t", address);
	if (listing->style.raw_bytes) {
		for (size_t i = 0; i < instruction->size; i++)
			width += fprintf(out, "%02x ", instruction->bytes[i]);
		fprintf(out, "%*s\t", MAX(RAW_BYTES_WIDTH - width, 0), "");
	}
	text_put_with_tabs(out, instruction->text, strlen(instruction->text));
	fputc('\n', out);
}

static void put_heading(const struct listing *listing, const char *what, size_t number,
			uint32_t size, const struct pp_count *counts)
{
	put_margin(listing, NULL, true);
	fprintf(listing->out, " /* %s %zu, %u instruction%s, total: ", what, number + 1, size,
		size == 1 ? "" : "s");
	pp_annotation_counts(listing->out, listing->annotation, counts);
	fputs(" */\n", listing->out);
}

static void put_block_headings(const struct listing *listing)
{
	const struct pp_flow *flow = &listing->flow;
	uint32_t index = flow->instructions.items[listing->at].block;
	const struct pp_block *block = &flow->blocks.items[index];
	const struct pp_loop *loop =
		block->loop == PP_FLOW_NONE ? NULL : &flow->loops.items[block->loop];
	char what[48] = "block";

	if (block->first != listing->at || block->is_padding)
		return;
	if (loop && loop->header == index) {
		snprintf(what, sizeof(what), "depth %u: loop", loop->depth);
		put_heading(listing, what, block->loop, loop->size, loop->counts);
	}
	if (loop)
		snprintf(what, sizeof(what), "in loop %u: block", block->loop + 1);
	put_heading(listing, what, index, block->size, block->counts);
}

static void put_hot_instructions(struct listing *listing, struct pp_row *function)
{
	const struct sym_symbol *symbol = pp_row_symbol(function)->function;
	const struct pp_rows *rows = &function->rows;
	uint64_t address = symbol->address;
	size_t next = 0, to_show = 0;
	bool is_in_gap = false;

	vec_sort(&function->rows, pp_row_compare_address);
	listing->line = (struct sym_line){ 0 };
	for (;;) {
		/* This comes first, as it decodes too, and a decoded text lasts only until the next. */
		size_t distance = pp_annotation_distance_to_hot(
			listing->annotation, listing->disasm, function, address, next);
		bool is_sampled = next < rows->count &&
				  pp_row_location(rows->items[next])->address <= address;
		struct sym_instruction instruction;

		if (!sym_disasm_at(listing->disasm, symbol, address, &instruction))
			return;
		if (!distance) {
			listing->annotation->places_shown++;
			to_show = PP_BRIEF_CONTEXT + 1;
		}
		if (to_show || distance != SIZE_MAX) {
			if (listing->style.source || listing->style.line_numbers)
				put_source(listing, address);
			put_instruction(listing, address, &instruction,
					is_sampled ? rows->items[next] : NULL);
			to_show -= MIN(to_show, 1);
			is_in_gap = false;
		} else if (!is_in_gap) {
			put_plain(listing, "     ...", "", "");
			listing->line = (struct sym_line){ 0 };
			is_in_gap = true;
		}
		address = pp_flow_next_address(rows, &next, address, instruction.size);
	}
}

static void put_instructions(struct listing *listing, struct pp_row *function)
{
	const struct sym_symbol *symbol = pp_row_symbol(function)->function;
	struct sym_instruction instruction;
	uint64_t address = symbol->address;
	size_t next = 0;

	vec_sort(&function->rows, pp_row_compare_address);
	listing->line = (struct sym_line){ 0 };
	for (listing->at = 0; sym_disasm_at(listing->disasm, symbol, address, &instruction);
	     listing->at++) {
		const struct pp_rows *rows = &function->rows;
		const struct pp_row *row = NULL;

		if (next < rows->count && pp_row_location(rows->items[next])->address <= address)
			row = rows->items[next];
		if (listing->arrows.rows)
			put_block_headings(listing);
		if (listing->style.source || listing->style.line_numbers)
			put_source(listing, address);
		put_instruction(listing, address, &instruction, row);
		address = pp_flow_next_address(rows, &next, address, instruction.size);
	}
}

static void put_with_flow(struct listing *listing, struct pp_row *function)
{
	const struct pp_selection *selection = listing->annotation->selection;
	struct error problem;

	if (pp_flow_build(&listing->flow, selection, function, &problem))
		pp_note(selection->notes, "%s", problem.text);
	else
		pp_arrows_draw(&listing->arrows, &listing->flow);
	put_instructions(listing, function);
	free(listing->arrows.rows);
	listing->arrows.rows = NULL;
	pp_flow_free(&listing->flow);
}

static void put_function(struct listing *listing, struct pp_row *row)
{
	const struct pp_symbol *symbol = pp_row_symbol(row);
	bool has_code = pp_symbol_has_code(symbol);

	if (symbol->is_from_runtime) {
		listing->only_lines[symbol->image->index] +=
			pp_annotation_busy_samples(listing->annotation, row);
		return;
	}
	if (!symbol->is_named && symbol->image->binary && !symbol->image->is_kernel) {
		listing->without_function[symbol->image->index] +=
			pp_annotation_busy_samples(listing->annotation, row);
		return;
	}
	if (has_code && !pp_annotation_has_hot_place(listing->annotation, row))
		return;
	if (has_code)
		enter_image(listing, symbol->image);
	if (!has_code || !listing->disasm) {
		listing->without_code[symbol->image->index] +=
			pp_annotation_busy_samples(listing->annotation, row);
		return;
	}
	put_label(listing, row);
	if (listing->annotation->options->flow)
		put_with_flow(listing, row);
	else if (listing->annotation->options->is_brief)
		put_hot_instructions(listing, row);
	else
		put_instructions(listing, row);
}

int pp_annotate_assembly(FILE *out, struct pp_annotation *annotation, struct error *err)
{
	const struct pp_selection *selection = annotation->selection;
	AUTO_FREE uint64_t *without_code =
		must_allocate(uint64_t, selection->profile->images.count);
	AUTO_FREE uint64_t *without_function =
		must_allocate(uint64_t, selection->profile->images.count);
	AUTO_FREE uint64_t *only_lines = must_allocate(uint64_t, selection->profile->images.count);
	struct listing listing = { .out = out,
				   .annotation = annotation,
				   .without_code = without_code,
				   .without_function = without_function,
				   .only_lines = only_lines };
	struct pp_row *root = annotation->root;
	int ret = pp_listing_style_parse(&listing.style, annotation->options->objdump_params, err);

	if (ret)
		return ret;
	listing.style.source |= annotation->options->source;
	pp_annotation_banner(out, annotation);
	if (annotation->options->is_brief)
		pp_annotation_choose_hot_instructions(annotation);
	vec_sort(&root->rows, pp_row_compare_samples);
	vec_for_each(row, &root->rows)
		if (pp_counts_reach((*row)->counts, root->counts, selection->columns.count,
				    annotation->options->threshold))
			put_function(&listing, *row);
	pp_annotation_note_left_out(annotation, without_code, "code to show",
				    "That takes the binary, or for the kernel its vmlinux.");
	pp_annotation_note_left_out(annotation, without_function, "known function around them",
				    "Install its debug file, which has the symbols; or see their "
				    "addresses with `opreport --details`.");
	pp_annotation_note_left_out(annotation, only_lines, "machine code, only source lines",
				    "Use --source alone; or for the code of an interpreter, add "
				    "--interpreter-frames.");
	sym_disasm_close(listing.disasm);
	free(listing.style.disassembler_options);
	return 0;
}
