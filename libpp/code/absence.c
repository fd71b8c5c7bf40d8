/* Says why a function has no machine code to show. */
#include "libpp/code/flow.h"
#include "libutil/text.h"

int pp_symbol_explain_no_code(const struct pp_symbol *symbol, struct error *err)
{
	const struct pp_image *image = symbol->image;
	uint8_t kind = image->record.kind;
	const struct {
		bool holds;
		const char *cause;
		const char *remedy;
	} reasons[] = {
		{ .holds = !symbol->is_named && *symbol->name == '[' &&
			   !text_starts_with(symbol->name, image->name),
		  .cause = "stands for other frames, and has no code of its own",
		  .remedy = "Choose a function beneath it." },
		{ .holds = pp_symbol_is_unconfirmed(symbol),
		  .cause = "is time in Python whose function could not be established",
		  .remedy = "Its callers show where it was spent." },
		{ .holds = kind == DB_IMAGE_SOURCE,
		  .cause = "is interpreted, so it has lines but no machine code",
		  .remedy = "For the interpreter's own code, add --interpreter-frames." },
		{ .holds = kind == DB_IMAGE_JIT || kind == DB_IMAGE_ANON,
		  .cause = "was generated at run time (JIT), and such machine code is not recorded",
		  .remedy =
			  "Its source lines are shown if the runtime gives them, as in a jitdump." },
		{ .holds = image->is_kernel && !image->binary,
		  .cause = "is the kernel's, whose file was not found",
		  .remedy = "Install the kernel's debug package, or record with --vmlinux=FILE." },
		{ .holds = image->state == PP_BINARY_CHANGED,
		  .cause = "is in a binary that has changed since it was profiled",
		  .remedy =
			  "Profile it again, or name the folder of the old one with --image-path=DIR." },
		{ .holds = image->state == PP_BINARY_MISSING,
		  .cause = "is in a binary that was not found",
		  .remedy = "Name its folder with --image-path=DIR." },
		{ .holds = true,
		  .cause = "is no function that a binary describes",
		  .remedy = "If it is stripped code, install its debug files." },
	};
	size_t i = 0;

	while (!reasons[i].holds)
		i++;
	error_format(err, 0, "%s %s", symbol->name, reasons[i].cause);
	error_remedy(err, "%s", reasons[i].remedy);
	return -ENOENT;
}
