/* Padding, colour and shortening. */
#include "libutil/terminal.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>

#include "libutil/text.h"

#define ELLIPSIS "..."

void terminal_init(struct terminal *terminal, FILE *out)
{
	const char *no_colour = getenv("NO_COLOR") ?: "", *type = getenv("TERM") ?: "dumb";
	struct winsize size = { 0 };

	*terminal = (struct terminal){ .out = out };
	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return;
	terminal->width = size.ws_col;
	terminal->has_colour = !*no_colour && strcmp(type, "dumb");
}

enum terminal_style terminal_style_of_share(double percent)
{
	if (percent >= 10)
		return TERMINAL_HOT;
	return percent >= 2 ? TERMINAL_WARM : TERMINAL_PLAIN;
}

size_t terminal_measure(const struct terminal *terminal, const char *text)
{
	size_t columns;

	if (!terminal->width)
		return strlen(text);
	text_fit(text, SIZE_MAX, &columns);
	return columns;
}

static void pad(struct terminal *terminal, long count)
{
	if (count > 0)
		terminal->column += fprintf(terminal->out, "%*s", (int)count, "");
}

void terminal_put(struct terminal *terminal, enum terminal_style style, int width, const char *text)
{
	static const char *const colours[] = {
		[TERMINAL_HEADING] = "\033[1m",
		[TERMINAL_HOT] = "\033[31m",
		[TERMINAL_WARM] = "\033[33m",
		[TERMINAL_BETTER] = "\033[36m",
	};
	bool is_coloured = terminal->has_colour && style != TERMINAL_PLAIN;
	size_t length;

	if (width < 0)
		pad(terminal, -width - (long)terminal_measure(terminal, text));
	if (is_coloured)
		fputs(colours[style], terminal->out);
	length = text_put(terminal->out, text);
	if (terminal->width)
		length = terminal_measure(terminal, text);
	terminal->column += length;
	if (is_coloured)
		fputs("\033[0m", terminal->out);
	pad(terminal, width - (long)length);
}

void terminal_format(struct terminal *terminal, enum terminal_style style, int width,
		     const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	terminal_put(terminal, style, width, text);
}

/* The caller frees it. NULL if @text will do as it is. */
static char *shorten(const struct terminal *terminal, const char *text, size_t room)
{
	AUTO_FREE char *folded = NULL;
	size_t kept, columns;

	if (!terminal->width || terminal_measure(terminal, text) <= room)
		return NULL;
	folded = text_fold_templates(text);
	text = folded ?: text;
	if (terminal_measure(terminal, text) <= room)
		return strdup(text);
	kept = text_fit(text, room - MIN(room, strlen(ELLIPSIS)), &columns);
	return text_format("%.*s" ELLIPSIS, (int)kept, text);
}

void terminal_put_cell(struct terminal *terminal, enum terminal_style style, int width,
		       const char *text)
{
	AUTO_FREE char *shortened = shorten(terminal, text, width);

	terminal_put(terminal, style, width, shortened ?: text);
}

void terminal_end(struct terminal *terminal, enum terminal_style style, const char *text)
{
	size_t room =
		MAX(terminal->width, terminal->column + TERMINAL_SHORTEST_NAME) - terminal->column;
	AUTO_FREE char *shortened = shorten(terminal, text, room);

	terminal_put(terminal, style, 0, shortened ?: text);
	fputc('\n', terminal->out);
	terminal->column = 0;
}
