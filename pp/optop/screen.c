/* Drives the terminal through ncursesw, and gives it back as it was. */
#include "pp/optop/screen.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <termios.h>
#include <wchar.h>

#include "libutil/must.h"
#include "libutil/text.h"

#define ESCAPE_DELAY_MS 50
#define CRASH_STACK_SIZE 65536
#define DEFAULT_COLOUR (-1)
#define CELLS_AT_ONCE 256

static const struct {
	attr_t plain; /* without colour */
	attr_t coloured;
	short ink;
	short paper;
} looks[STYLE_END] = {
	[STYLE_PLAIN] = { .ink = DEFAULT_COLOUR, .paper = DEFAULT_COLOUR },
	[STYLE_BAR] = { .plain = A_REVERSE, .ink = COLOR_WHITE, .paper = COLOR_BLUE },
	[STYLE_HEADING] = { .plain = A_BOLD,
			    .coloured = A_BOLD,
			    .ink = DEFAULT_COLOUR,
			    .paper = DEFAULT_COLOUR },
	[STYLE_CURSOR] = { .plain = A_REVERSE,
			   .coloured = A_REVERSE,
			   .ink = DEFAULT_COLOUR,
			   .paper = DEFAULT_COLOUR },
	[STYLE_FAINT] = { .ink = COLOR_CYAN, .paper = DEFAULT_COLOUR },
	[STYLE_HOT] = { .plain = A_BOLD,
			.coloured = A_BOLD,
			.ink = COLOR_RED,
			.paper = DEFAULT_COLOUR },
	[STYLE_WARM] = { .ink = COLOR_YELLOW, .paper = DEFAULT_COLOUR },
	[STYLE_FLAME] = { .plain = A_UNDERLINE, .ink = COLOR_BLACK, .paper = COLOR_YELLOW },
	[STYLE_OTHER_FLAME] = { .plain = A_UNDERLINE, .ink = COLOR_WHITE, .paper = COLOR_RED },
	[STYLE_KERNEL_FLAME] = { .plain = A_UNDERLINE, .ink = COLOR_BLACK, .paper = COLOR_CYAN },
};

static SCREEN *terminal;
static attr_t attributes[STYLE_END];
/* Made ready beforehand, as a crash's handler cannot call curses. */
static struct termios first_modes;
static char farewell[256];

static void restore_and_crash(int signal_number)
{
	if (terminal && write(STDOUT_FILENO, farewell, strlen(farewell)) >= 0)
		tcsetattr(STDIN_FILENO, TCSANOW, &first_modes);
	raise(signal_number);
}

static const char *capability(const char *name)
{
	return tigetstr(name) ?: "";
}

static void prepare_for_crashes(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS,	 SIGFPE, SIGILL,
				       SIGABRT, SIGTRAP, SIGSYS, SIGXCPU };
	static char stack[CRASH_STACK_SIZE];
	const struct sigaction action = { .sa_handler = restore_and_crash,
					  .sa_flags = SA_RESETHAND | SA_ONSTACK };

	snprintf(farewell, sizeof(farewell), "%s%s%s%s", capability("sgr0"), capability("cnorm"),
		 capability("rmkx"), capability("rmcup"));
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigaction(crashes[i], &action, NULL);
	atexit(screen_close);
}

static void choose_looks(void)
{
	const char *no_colour = getenv("NO_COLOR") ?: "";
	bool has_colour =
		!*no_colour && has_colors() && start_color() == OK && use_default_colors() == OK;

	for (int style = 0; style < STYLE_END; style++) {
		attributes[style] = looks[style].plain;
		if (has_colour && init_pair(style + 1, looks[style].ink, looks[style].paper) == OK)
			attributes[style] = looks[style].coloured | COLOR_PAIR(style + 1);
	}
}

bool screen_open(void)
{
	if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &first_modes))
		return false;
	setlocale(LC_CTYPE, "");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return false;
	if (!*capability("cup")) {
		screen_close();
		return false;
	}
	prepare_for_crashes();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	/* Otherwise it flushes and looks for keys after every few lines. */
	typeahead(-1);
	leaveok(stdscr, true);
	/* Looking for text that has shifted within a line costs more than it saves here. */
	idcok(stdscr, false);
	choose_looks();
	/* Until ncurses has once been left and resumed, it makes a write() of each cursor move. */
	endwin();
	refresh();
	return true;
}

void screen_close(void)
{
	if (!terminal)
		return;
	endwin();
	terminal = NULL;
}

int screen_width(void)
{
	return COLS;
}

int screen_height(void)
{
	return LINES;
}

static int translate(int code)
{
	static const struct {
		int code;
		enum screen_key key;
	} keys[] = {
		{ .code = KEY_UP, .key = SCREEN_UP },
		{ .code = KEY_DOWN, .key = SCREEN_DOWN },
		{ .code = KEY_LEFT, .key = SCREEN_LEFT },
		{ .code = KEY_RIGHT, .key = SCREEN_RIGHT },
		{ .code = KEY_PPAGE, .key = SCREEN_PAGE_UP },
		{ .code = KEY_NPAGE, .key = SCREEN_PAGE_DOWN },
		{ .code = KEY_HOME, .key = SCREEN_HOME },
		{ .code = KEY_END, .key = SCREEN_END },
		{ .code = KEY_ENTER, .key = SCREEN_ENTER },
		{ .code = KEY_BACKSPACE, .key = SCREEN_BACKSPACE },
		{ .code = '\b', .key = SCREEN_BACKSPACE },
		{ .code = KEY_RESIZE, .key = SCREEN_RESIZED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return code == ERR || code > UINT8_MAX ? SCREEN_NO_KEY : code;
}

int screen_read_key(int ms)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	int code = getch();

	if (code != ERR)
		return translate(code);
	if (!poll(&input, 1, ms))
		return SCREEN_NO_KEY;
	if (input.revents & (POLLHUP | POLLERR | POLLNVAL))
		return SCREEN_GONE;
	return translate(getch());
}

void screen_erase(void)
{
	erase();
}

/* The character at *@text, which is passed; or ? if the locale cannot show it. */
static wchar_t take_character(const char **text)
{
	mbstate_t state = { 0 };
	wchar_t character = (unsigned char)**text;
	size_t size = 1;

	if (character < ' ' || character > '~') {
		size = mbrtowc(&character, *text, MB_CUR_MAX, &state);
		if (size == 1 || size > MB_CUR_MAX || wcwidth(character) < 1) {
			character = '?';
			for (size = 1; ((*text)[size] & 0xc0) == 0x80;)
				size++;
		}
	}
	*text += size;
	return character;
}

size_t screen_fit(const char *text, int width)
{
	const char *rest = text, *end = text;

	while (*rest) {
		width -= wcwidth(take_character(&rest));
		if (width < 0)
			break;
		end = rest;
	}
	return end - text;
}

static bool is_plain_ascii(const char *text)
{
	while (*text >= ' ' && *text <= '~')
		text++;
	return !*text;
}

/* Curses only copies whole cells, where it would interpret each character of a string. */
static void put_ascii(int y, int x, int width, attr_t look, const char *text)
{
	chtype cells[CELLS_AT_ONCE];

	for (int done = 0; done < width; done += CELLS_AT_ONCE) {
		int count = MIN(width - done, CELLS_AT_ONCE);

		for (int i = 0; i < count; i++)
			cells[i] = (*text ? *text++ : ' ') | look;
		mvaddchnstr(y, x + done, cells, count);
	}
}

static void put_any(int y, int x, int width, attr_t look, const char *text, int skip)
{
	AUTO_FREE char *safe = must(text_printable(text));
	/* Curses looks at the character after the last. */
	AUTO_FREE wchar_t *line = must_allocate(wchar_t, width + 1);
	int used = 0, count = 0;

	for (const char *rest = safe; *rest;) {
		wchar_t character = take_character(&rest);
		int columns = wcwidth(character);

		if (skip > 0) {
			skip -= columns;
			continue;
		}
		if (used + columns > width)
			break;
		line[count++] = character;
		used += columns;
	}
	attrset(look);
	mvhline(y, x, ' ' | look, width);
	if (count)
		mvaddnwstr(y, x, line, count);
}

/* Whether the cell holds either half of a wide character, or anything else that is not ASCII. */
static bool has_other_text(int y, int x)
{
	wchar_t text[CCHARW_MAX + 1];
	attr_t look;
	cchar_t cell;
	short pair;

	return mvin_wch(y, x, &cell) == OK && getcchar(&cell, text, &look, &pair, NULL) == OK &&
	       *text > '~';
}

void screen_put(int y, int x, int width, enum screen_style style, const char *text, int skip)
{
	width = MIN(width, COLS - x);
	if (width <= 0 || x < 0 || y < 0 || y >= LINES)
		return;
	if (is_plain_ascii(text) && !has_other_text(y, x) && !has_other_text(y, x + width - 1))
		put_ascii(y, x, width, attributes[style], text + strnlen(text, MAX(skip, 0)));
	else
		put_any(y, x, width, attributes[style], text, skip);
}

void screen_show(void)
{
	refresh();
}

void screen_distrust(void)
{
	clearok(curscr, true);
}
