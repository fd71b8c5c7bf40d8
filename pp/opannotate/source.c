/* Lists source files with the samples of each line. */
#include <fnmatch.h>

#include "pp/opannotate/source.h"
#include "libpp/profile/progress.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define FOR_WAITS \
	"Waits end in the kernel. `opreport --waits --by=wait,own-line` gives the lines that they came from."

#define FOR_LINES "Build with -g or install the debug files, or use --assembly."
#define FOR_CALLERS                                                                                                         \
	"`opreport --by=own-line` gives the lines of your own code that led there, if that has any. For the lines within, " \
	"build it with -g or install its debug files, or use --assembly."

static void add_mark(struct listing *listing, struct sym_line line, const struct pp_row *row,
		     bool is_total)
{
	struct pp_source *source = pp_source_find(&listing->annotation->sources,
						  pp_row_location(row)->image, line.file);
	struct file *file;

	if (source->index == listing->files.count)
		must_push(
			&listing->files,
			(struct file){ .source = source,
				       .total = must_allocate(struct pp_count, listing->columns) });
	file = &listing->files.items[source->index];
	if (!is_total)
		pp_counts_add(file->total, row->counts, listing->columns);
	must_push(&file->marks,
		  (struct mark){ .line = line.line, .is_total = is_total, .row = row });
}

static void mark_function(struct listing *listing, const struct pp_row *function)
{
	struct sym_line line = pp_symbol_line(pp_row_symbol(function));

	if (line.file && line.line)
		add_mark(listing, line, function, true);
	vec_for_each(row, &function->rows) {
		const struct pp_location *location = pp_row_location(*row);

		line = pp_location_line(location);
		if (line.file && line.line)
			add_mark(listing, line, *row, false);
		else
			listing->without_line[location->image->index] +=
				pp_annotation_busy_samples(listing->annotation, *row);
	}
}

static int compare_files(const void *left, const void *right)
{
	const struct file *a = left, *b = right;

	if (a->total[0].weight != b->total[0].weight)
		return COMPARE(b->total[0].weight, a->total[0].weight);
	return strcmp(a->source->path, b->source->path);
}

/* On one line the addresses come first, and then the totals. */
static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	if (a->line != b->line)
		return COMPARE(a->line, b->line);
	if (a->is_total != b->is_total)
		return COMPARE(a->is_total, b->is_total);
	if (pp_row_location(a->row)->address != pp_row_location(b->row)->address)
		return COMPARE(pp_row_location(a->row)->address, pp_row_location(b->row)->address);
	return COMPARE(a->row->order, b->row->order);
}

/* A glob may match the whole path, or any run of its parts, such as one folder's name. */
static bool matches_any(const struct pp_words *globs, const char *path)
{
	vec_for_each(glob, globs)
		for (const char *tail = path; *tail; tail++)
			if ((tail == path || tail[-1] == '/') &&
			    !fnmatch(*glob, tail, FNM_LEADING_DIR))
				return true;
	return false;
}

bool source_is_wanted(const struct listing *listing, const struct file *file)
{
	const struct pp_annotation *annotation = listing->annotation;

	return (!listing->include.count || matches_any(&listing->include, file->source->path)) &&
	       !matches_any(&listing->exclude, file->source->path) &&
	       pp_counts_reach(file->total, annotation->root->counts, listing->columns,
			       annotation->options->threshold);
}

static void put_totals(FILE *out, const struct listing *listing, const struct mark *marks,
		       size_t count)
{
	memset(listing->sum, 0, listing->columns * sizeof(*listing->sum));
	fputs(" /* ", out);
	for (size_t i = 0; i < count; i++) {
		pp_counts_add(listing->sum, marks[i].row->counts, listing->columns);
		text_put(out, pp_row_symbol(marks[i].row)->name);
		fputc(' ', out);
		if (count > 1) {
			pp_annotation_counts(out, listing->annotation, marks[i].row->counts);
			fputs(", ", out);
		}
	}
	fputs("total: ", out);
	pp_annotation_counts(out, listing->annotation, listing->sum);
	fputs(" */", out);
}

size_t source_put_line(FILE *out, const struct listing *listing, const struct file *file,
		       size_t number, size_t first)
{
	const struct mark *marks = file->marks.items;
	size_t at = first, totals;

	memset(listing->sum, 0, listing->columns * sizeof(*listing->sum));
	for (; at < file->marks.count && marks[at].line == number && !marks[at].is_total; at++)
		pp_counts_add(listing->sum, marks[at].row->counts, listing->columns);
	pp_annotation_margin(out, listing->annotation, at > first ? listing->sum : NULL);
	if (number <= pp_source_line_count(file->source))
		pp_source_put_line(out, file->source, number);
	else
		fprintf(out, "<line %zu>", number);
	for (totals = at; at < file->marks.count && marks[at].line == number;)
		at++;
	if (at > totals)
		put_totals(out, listing, marks + totals, at - totals);
	fputc('\n', out);
	return at;
}

static void put_lines(FILE *out, const struct listing *listing, const struct file *file)
{
	size_t mark = 0;

	for (size_t number = 1; number <= pp_source_line_count(file->source); number++)
		mark = source_put_line(out, listing, file, number, mark);
	/* Samples are shown even if the file is missing or has become shorter. */
	while (mark < file->marks.count)
		mark = source_put_line(out, listing, file, file->marks.items[mark].line, mark);
}

#define FILE_TOTAL "/* \n * Total samples for file : \""

static void put_file_total(FILE *out, const struct listing *listing, const struct file *file)
{
	fputs(FILE_TOTAL, out);
	text_put(out, file->source->path);
	fputs("\"\n * \n * ", out);
	pp_annotation_counts(out, listing->annotation, file->total);
	fputs("\n */\n\n\n", out);
}

static bool is_a_source(const struct listing *listing, const char *path)
{
	AUTO_FREE char *real = realpath(path, NULL);

	vec_for_each(file, &listing->files)
		if (real && file->source->found && !strcmp(real, file->source->found))
			return true;
	return false;
}

/* A source that was not found may lie just where its listing would go. */
static bool holds_other_text(const char *path)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;

	return !file_read(AT_FDCWD, path, SIZE_MAX / 2, &text, NULL, &ignored) &&
	       !strstr(text, FILE_TOTAL);
}

/* The comments come last, so that the lines keep their numbers. */
static int write_file(const struct listing *listing, const struct file *file, struct error *err)
{
	AUTO_FREE char *name = pp_source_copy_name(file->source->found ?: file->source->path);
	AUTO_FREE char *path =
		must(text_format("%s/%s", listing->annotation->options->output_dir, name));
	FILE *out;
	int fd;

	if (is_a_source(listing, path)) {
		error_format(err, 0, "cannot write %s: it is the source itself", path);
		error_remedy(err, "Choose another --output-dir.");
		return -EEXIST;
	}
	if (!file->source->found && holds_other_text(path)) {
		error_format(err, 0,
			     "cannot write %s: it is no listing, and may be the missing source",
			     path);
		error_remedy(
			err,
			"Choose another --output-dir, and name the sources' folder with --search-dirs.");
		return -EEXIST;
	}
	/* It may be a hard link to a source. */
	unlink(path);
	fd = file_create(path, O_TRUNC, 0666, err);
	if (fd < 0)
		return fd;
	out = must(fdopen(fd, "w"));
	put_lines(out, listing, file);
	put_file_total(out, listing, file);
	pp_annotation_banner(out, listing->annotation);
	return file_close_written(out, path, err);
}

static int put_files(FILE *out, struct listing *listing, struct error *err)
{
	bool to_folder = listing->annotation->options->output_dir;
	bool is_brief = listing->annotation->options->is_brief;
	int ret = 0;

	if (!to_folder)
		pp_annotation_banner(out, listing->annotation);
	vec_sort(&listing->files, compare_files);
	vec_for_each(file, &listing->files)
		vec_sort(&file->marks, compare_marks);
	if (is_brief)
		source_choose_hot_lines(listing);
	vec_for_each(file, &listing->files) {
		if (ret || !source_is_wanted(listing, file))
			continue;
		if (is_brief) {
			source_put_hot_lines(out, listing, file);
			continue;
		}
		pp_source_load(&listing->annotation->sources, file->source);
		if (to_folder) {
			ret = write_file(listing, file, err);
		} else {
			put_file_total(out, listing, file);
			put_lines(out, listing, file);
		}
	}
	return ret;
}

/* A binary that is gone is only a warning, in every report. */
static bool lacks_a_binary(const struct listing *listing)
{
	vec_for_each(image, &listing->annotation->selection->profile->images)
		if (listing->without_line[(*image)->index] &&
		    (*image)->record.kind == DB_IMAGE_FILE && !(*image)->binary)
			return true;
	return false;
}

static const struct pp_image *most_without_line(const struct listing *listing)
{
	const struct pp_profile *profile = listing->annotation->selection->profile;
	size_t most = 0;

	for (size_t i = 0; i < profile->images.count; i++)
		if (listing->without_line[i] > listing->without_line[most])
			most = i;
	return profile->images.items[most];
}

/* A library or a runtime may work for code that has lines. */
static bool may_have_callers_with_lines(const struct listing *listing)
{
	const struct pp_selection *selection = listing->annotation->selection;

	return selection->profile->has_stacks &&
	       most_without_line(listing) != selection->profile->launched;
}

static int explain_no_lines(const struct listing *listing, const char *remedy, struct error *err)
{
	if (!pp_selection_busy_samples(listing->annotation->selection)) {
		error_format(err, 0, "none of the sampled code has line information");
		error_remedy(err, FOR_WAITS);
		return -ENODATA;
	}
	error_format(err, 0, "none of the sampled code has line information; most is in %s",
		     most_without_line(listing)->name);
	error_remedy(err, "%s", remedy);
	return -ENODATA;
}

static bool has_lines(const struct listing *listing, const struct pp_image *image)
{
	vec_for_each(file, &listing->files)
		vec_for_each(mark, &file->marks)
			if (!mark->is_total && pp_row_location(mark->row)->image == image)
				return true;
	return false;
}

static const char *remedy_for_lines(const struct listing *listing)
{
	uint64_t generated = 0, other = 0;

	vec_for_each(image, &listing->annotation->selection->profile->images) {
		if ((*image)->record.kind == DB_IMAGE_JIT)
			generated += listing->without_line[(*image)->index];
		else
			other += listing->without_line[(*image)->index];
	}
	if (generated > other && listing->files.count)
		return "A JIT gives no line to some of its code; `opreport -l` counts all of it.";
	if (has_lines(listing, most_without_line(listing)))
		return "A compiler gives no line to stubs, to code that several lines share, or to files built without -g. --assembly shows it.";
	return may_have_callers_with_lines(listing) ? FOR_CALLERS : FOR_LINES;
}

static void note_if_none_included(const struct listing *listing)
{
	if (!listing->include.count)
		return;
	vec_for_each(file, &listing->files)
		if (matches_any(&listing->include, file->source->path))
			return;
	pp_note(listing->annotation->selection->notes,
		"no source file of the chosen samples has a name that --include-file gives; `opreport --by=file` lists them");
}

static int list(FILE *out, struct listing *listing, struct error *err)
{
	struct pp_annotation *annotation = listing->annotation;
	const char *remedy;

	pp_lists_split(&listing->include, annotation->options->include_files);
	pp_lists_split(&listing->exclude, annotation->options->exclude_files);
	vec_for_each(function, &annotation->root->rows) {
		mark_function(listing, *function);
		pp_progress(annotation->selection->profile, "finding source lines",
			    function - annotation->root->rows.items + 1,
			    annotation->root->rows.count);
	}
	remedy = remedy_for_lines(listing);
	if (annotation->root->rows.count && !listing->files.count && !lacks_a_binary(listing))
		return explain_no_lines(listing, remedy, err);
	pp_annotation_note_left_out(annotation, listing->without_line, "source line", remedy);
	note_if_none_included(listing);
	return put_files(out, listing, err);
}

int pp_annotate_source(FILE *out, struct pp_annotation *annotation, struct error *err)
{
	const struct pp_selection *selection = annotation->selection;
	struct listing listing = {
		.annotation = annotation,
		.columns = selection->columns.count,
		.without_line = must_allocate(uint64_t, selection->profile->images.count),
		.sum = must_allocate(struct pp_count, selection->columns.count),
	};
	int ret = list(out, &listing, err);

	vec_for_each(file, &listing.files) {
		vec_free(&file->marks);
		free(file->total);
	}
	vec_free(&listing.files);
	pp_words_free(&listing.include);
	pp_words_free(&listing.exclude);
	free(listing.without_line);
	free(listing.sum);
	return ret;
}
