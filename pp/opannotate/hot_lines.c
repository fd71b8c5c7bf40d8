/* Lists only the hot lines of source files, with a few around each. */
#include "libutil/text.h"
#include "pp/opannotate/source.h"

/* Sets listing->sum to the samples of the line that the mark @first is on. Returns the index of
 * the first mark after that line.
 */
static size_t sum_line(const struct listing *listing, const struct file *file, size_t first)
{
	const struct mark *marks = file->marks.items;
	size_t at = first;

	memset(listing->sum, 0, listing->columns * sizeof(*listing->sum));
	for (; at < file->marks.count && marks[at].line == marks[first].line; at++)
		if (!marks[at].is_total)
			pp_counts_add(listing->sum, marks[at].row->counts, listing->columns);
	return at;
}

void source_choose_hot_lines(const struct listing *listing)
{
	struct pp_shares shares = { 0 };

	vec_for_each(file, &listing->files) {
		for (size_t at = 0; at < file->marks.count && source_is_wanted(listing, file);) {
			at = sum_line(listing, file, at);
			if (pp_counts_any(listing->sum, listing->columns))
				must_push(&shares,
					  pp_annotation_share(listing->annotation, listing->sum));
		}
	}
	pp_annotation_choose_hot(listing->annotation, &shares);
}

void source_put_hot_lines(FILE *out, const struct listing *listing, const struct file *file)
{
	size_t shown = 0, mark = 0;

	for (size_t at = 0; at < file->marks.count;) {
		size_t hot = file->marks.items[at].line, first = hot, last = hot;

		at = sum_line(listing, file, at);
		if (!pp_counts_any(listing->sum, listing->columns) ||
		    !pp_annotation_is_hot(listing->annotation, listing->sum))
			continue;
		listing->annotation->places_shown++;
		pp_source_load(&listing->annotation->sources, file->source);
		if (hot <= pp_source_line_count(file->source)) {
			first = hot - MIN(hot - 1, PP_BRIEF_CONTEXT);
			last = MIN(hot + PP_BRIEF_CONTEXT, pp_source_line_count(file->source));
		}
		if (!shown || first > shown + 1) {
			fputc('\n', out);
			text_put(out, file->source->path);
			fprintf(out, ":%zu\n", first);
			shown = first - 1;
		}
		while (mark < file->marks.count && file->marks.items[mark].line <= shown)
			mark++;
		while (shown < last)
			mark = source_put_line(out, listing, file, ++shown, mark);
	}
}
