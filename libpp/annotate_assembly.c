/* Lists the sampled functions' instructions in objdump's layout, the busiest function first. */
#include <inttypes.h>

#include "libpp/annotate.h"
#include "libsym/disasm.h"
#include "libutil/text.h"

/* objdump's column for an x86 instruction's bytes. */
#define RAW_BYTES_WIDTH 21

struct listing {
	FILE *out;
	struct pp_annotation *annotation;
	struct pp_listing_style style;
	uint64_t *without_code; /* by image */
	/* Of what was printed last. */
	const struct pp_image *image;
	struct sym_disasm *disasm; /* NULL if the image's machine is not known */
	const char *section;
	struct sym_line line;
};

/* A line with no samples: @before, a text of the user's, then @after. */
static void put_plain(const struct listing *listing, const char *before, const char *text,
		      const char *after)
{
	pp_annotation_margin(listing->out, listing->annotation, NULL);
	fputs(before, listing->out);
	text_put(listing->out, text);
	fprintf(listing->out, "%s\n", after);
}

static void put_empty(const struct listing *listing)
{
	put_plain(listing, "", "", "");
}

static int enter_image(struct listing *listing, const struct pp_image *image)
{
	struct error problem;
	char format[64];

	if (image == listing->image)
		return 0;
	sym_disasm_close(listing->disasm);
	listing->image = image;
	listing->disasm = NULL;
	listing->section = "";
	if (sym_disasm_open(&listing->disasm, image->binary, listing->style.disassembler_options,
			    &problem))
		return pp_profile_note(listing->annotation->profile, "%s. %s", problem.text,
				       problem.remedy);
	snprintf(format, sizeof(format), ":     file format %s", sym_disasm_format(listing->disasm));
	put_empty(listing);
	put_plain(listing, "", sym_image_path(image->binary), format);
	put_empty(listing);
	return 0;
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
static int put_source(struct listing *listing, uint64_t address)
{
	struct pp_sources *sources = &listing->annotation->sources;
	struct pp_source *source = NULL;
	struct sym_line line;
	char number[16];
	bool has_text;

	if (!sym_line_at(listing->image->binary, address, &line) ||
	    (line.file == listing->line.file && line.line == listing->line.line))
		return 0;
	listing->line = line;
	if (listing->style.source) {
		source = pp_source_find(sources, listing->image, line.file);
		if (!source || pp_source_load(sources, source))
			return -ENOMEM;
	}
	has_text = source && line.line <= pp_source_line_count(source);
	if (listing->style.line_numbers || !has_text) {
		snprintf(number, sizeof(number), ":%u", line.line);
		put_plain(listing, "", line.file, number);
	}
	if (has_text) {
		pp_annotation_margin(listing->out, listing->annotation, NULL);
		pp_source_put_line(listing->out, source, line.line);
		fputc('\n', listing->out);
	}
	return 0;
}

static void put_instruction(const struct listing *listing, uint64_t address,
			    const struct sym_instruction *instruction, const struct pp_row *row)
{
	FILE *out = listing->out;
	int width = 0;

	pp_annotation_margin(out, listing->annotation, row ? row->counts : NULL);
	fprintf(out, "%8" PRIx64 ":\t", address);
	if (listing->style.raw_bytes) {
		for (size_t i = 0; i < instruction->size; i++)
			width += fprintf(out, "%02x ", instruction->bytes[i]);
		fprintf(out, "%*s\t", MAX(RAW_BYTES_WIDTH - width, 0), "");
	}
	text_put_with_tabs(out, instruction->text, strlen(instruction->text));
	fputc('\n', out);
}

static int put_instructions(struct listing *listing, struct pp_row *function)
{
	const struct sym_symbol *symbol = pp_row_symbol(function)->function;
	struct sym_instruction instruction;
	uint64_t address = symbol->address;
	size_t next = 0;

	vec_sort(&function->rows, pp_row_compare_address);
	listing->line = (struct sym_line){ 0 };
	while (sym_disasm_at(listing->disasm, symbol, address, &instruction)) {
		const struct pp_rows *rows = &function->rows;
		const struct pp_row *row = NULL;

		if (next < rows->count && pp_row_location(rows->items[next])->address <= address)
			row = rows->items[next++];
		if ((listing->style.source || listing->style.line_numbers) &&
		    put_source(listing, address))
			return -ENOMEM;
		put_instruction(listing, address, &instruction, row);
		address += instruction.size;
		/* A sample proves that an instruction starts there: after a jump over a prefix, say,
		 * or where data among the code has led the decoder astray.
		 */
		if (next < rows->count)
			address = MIN(address, pp_row_location(rows->items[next])->address);
	}
	return 0;
}

static int put_function(struct listing *listing, struct pp_row *row)
{
	const struct pp_symbol *symbol = pp_row_symbol(row);
	bool has_code = symbol->function &&
			sym_code_at(symbol->image->binary, symbol->address, symbol->size);

	if (has_code && enter_image(listing, symbol->image))
		return -ENOMEM;
	if (!has_code || !listing->disasm) {
		listing->without_code[symbol->image->index] +=
			pp_annotation_samples(listing->annotation, row->counts);
		return 0;
	}
	put_label(listing, row);
	return put_instructions(listing, row);
}

static int list(struct listing *listing)
{
	struct pp_annotation *annotation = listing->annotation;
	const struct pp_profile *profile = annotation->profile;
	struct pp_row *root = annotation->root;

	if (!listing->without_code)
		return -ENOMEM;
	listing->style.source |= annotation->options->source;
	pp_annotation_banner(listing->out, annotation);
	vec_sort(&root->rows, pp_row_compare_samples);
	vec_for_each(row, &root->rows)
		if (pp_row_reaches(*row, root, profile->columns.count, profile->options->threshold) &&
		    put_function(listing, *row))
			return -ENOMEM;
	return pp_annotation_note_left_out(annotation, listing->without_code, "code to show",
					   "That takes the binary, or for the kernel its vmlinux.");
}

int pp_annotate_assembly(FILE *out, struct pp_annotation *annotation, struct error *err)
{
	struct listing listing = {
		.out = out,
		.annotation = annotation,
		.without_code = calloc(annotation->profile->images.count, sizeof(uint64_t)),
	};
	int ret = pp_listing_style_parse(&listing.style, annotation->options->objdump_params, err);

	if (!ret && list(&listing))
		ret = error_nomem(err);
	sym_disasm_close(listing.disasm);
	free(listing.style.disassembler_options);
	free(listing.without_code);
	return ret;
}
