/* Writes the headings and rows of OProfile's list of symbols. Scripts depend on these widths. */
#include "libpp/compat/layout.h"

#include <inttypes.h>

#include "libpp/compat/describe.h"
#include "libutil/text.h"

#define WIDTH_BYTES 13
#define WIDTH_RUNNING_SAMPLES 14
#define WIDTH_RUNNING_PERCENT 11
#define WIDTH_LINE 28
#define WIDTH_IMAGE 25

void pp_layout_allow_for(struct pp_layout *layout, const struct pp_entry *entry)
{
	const char *application = entry->application->name;

	/* The baseline's strings are its own, so pointers cannot be compared. */
	if (!layout->first_application)
		layout->first_application = application;
	layout->shows_application |= strcmp(application, layout->first_application) != 0;
	layout->shows_image |= entry->image->name != application;
	layout->has_long_addresses |= entry->symbol->address > UINT32_MAX;
}

void pp_layout_put_field(struct pp_layout *layout, enum terminal_style style, int width,
			 const char *text)
{
	struct terminal *terminal = &layout->report->output.terminal;

	terminal_put(terminal, style, width - 1, text);
	terminal_put(terminal, TERMINAL_PLAIN, 0, " ");
}

static int address_digits(const struct pp_layout *layout)
{
	return layout->has_long_addresses ? 16 : 8;
}

static int count_width(struct pp_layout *layout)
{
	const struct pp_selection *selection = layout->report->selection;

	if (!layout->count_width)
		layout->count_width =
			pp_selection_heap_columns(selection) ? WIDTH_BYTES : PP_WIDTH_SAMPLES;
	return layout->count_width;
}

static void put_heading(struct pp_layout *layout, bool is_shown, int width, const char *text)
{
	if (is_shown)
		pp_layout_put_field(layout, TERMINAL_HEADING, width, text);
}

void pp_layout_put_headings(struct pp_layout *layout)
{
	struct pp_report *report = layout->report;

	if (report->output.no_header)
		return;
	put_heading(layout, report->show_address, address_digits(layout) + 1, "vma");
	for (size_t i = 0; i < report->selection->columns.count; i++) {
		bool is_heap = pp_event_is_heap(report->selection->columns.items[i].event);

		put_heading(layout, true, count_width(layout), is_heap ? "bytes" : "samples");
		put_heading(layout, report->accumulated, WIDTH_RUNNING_SAMPLES,
			    is_heap ? "cum. bytes" : "cum. samples");
		put_heading(layout, true, PP_WIDTH_PERCENT, "%");
		put_heading(layout, report->accumulated, WIDTH_RUNNING_PERCENT, "cum. %");
		put_heading(layout, report->selection->baseline, PP_WIDTH_CHANGE, "diff %");
	}
	put_heading(layout, report->debug_info, WIDTH_LINE, "linenr info");
	put_heading(layout, layout->shows_image, WIDTH_IMAGE, "image name");
	put_heading(layout, layout->shows_application, WIDTH_IMAGE, "app name");
	terminal_end(&report->output.terminal, TERMINAL_HEADING, "symbol name");
}

void pp_layout_indent(struct pp_layout *layout)
{
	terminal_put(&layout->report->output.terminal, TERMINAL_PLAIN, 0, "  ");
}

void pp_layout_put_address(struct pp_layout *layout, uint64_t address)
{
	if (layout->report->show_address)
		terminal_format(&layout->report->output.terminal, TERMINAL_PLAIN, 0,
				"%0*" PRIx64 " ", address_digits(layout), address);
}

void pp_layout_put_count(struct pp_layout *layout, struct pp_count count, struct pp_count total,
			 struct pp_count *running, const char *instead)
{
	struct terminal *terminal = &layout->report->output.terminal;
	bool accumulates = layout->report->accumulated;
	double share = instead ? 0 : pp_share(count, total);
	char text[PP_PERCENT_SIZE];

	if (!instead)
		pp_count_add(running, count);
	terminal_format(terminal, TERMINAL_PLAIN, count_width(layout), "%" PRIu64 " ",
			pp_count_shown(count));
	if (accumulates)
		terminal_format(terminal, TERMINAL_PLAIN, WIDTH_RUNNING_SAMPLES, "%" PRIu64 " ",
				pp_count_shown(*running));
	pp_layout_put_field(layout, terminal_style_of_share(share), PP_WIDTH_PERCENT,
			    instead ?: pp_percent(text, share));
	if (accumulates)
		pp_layout_put_field(layout, TERMINAL_PLAIN, WIDTH_RUNNING_PERCENT,
				    pp_percent(text, pp_share(*running, total)));
}

void pp_layout_put_counts(struct pp_layout *layout, const struct pp_count *counts,
			  const struct pp_count *totals, struct pp_count *running)
{
	for (size_t i = 0; i < layout->report->selection->columns.count; i++)
		pp_layout_put_count(layout, counts[i], totals[i], &running[i], NULL);
}

/* The caller frees it. */
static char *line_text(const struct pp_layout *layout, struct sym_line line)
{
	if (!line.file)
		return must(strdup("(no location information)"));
	return must(text_format(
		"%s:%u", layout->report->output.long_filenames ? line.file : basename(line.file),
		line.line));
}

static const char *image_text(const struct pp_layout *layout, const struct pp_image *image)
{
	if (!layout->report->output.long_filenames)
		return image->short_name;
	return image->binary ? sym_image_path(image->binary) : image->name;
}

static void put_image(struct pp_layout *layout, const struct pp_image *image)
{
	struct terminal *terminal = &layout->report->output.terminal;

	terminal_put_cell(terminal, TERMINAL_PLAIN, WIDTH_IMAGE - 1, image_text(layout, image));
	terminal_put(terminal, TERMINAL_PLAIN, 0, " ");
}

void pp_layout_end_detail(struct pp_layout *layout, const struct pp_location *location)
{
	/* Without an address, only its line tells a row from the next. */
	bool shows_line = layout->report->debug_info || !pp_location_is_in_code(location);
	AUTO_FREE char *line = shows_line ? line_text(layout, pp_location_line(location)) : NULL;

	terminal_end(&layout->report->output.terminal, TERMINAL_PLAIN, line ?: "");
}

void pp_layout_end_entry(struct pp_layout *layout, const struct pp_entry *entry, const char *suffix)
{
	const struct pp_symbol *symbol = entry->symbol;
	AUTO_FREE char *name = must(
		text_format("%s%s%s", symbol->name, symbol->inlined ? " [inlined]" : "", suffix));

	if (layout->report->debug_info) {
		AUTO_FREE char *line = line_text(layout, pp_symbol_line(symbol));

		pp_layout_put_field(layout, TERMINAL_PLAIN, WIDTH_LINE, line);
	}
	if (layout->shows_image)
		put_image(layout, entry->image);
	if (layout->shows_application)
		put_image(layout, entry->application);
	terminal_end(&layout->report->output.terminal, TERMINAL_PLAIN, name);
}
