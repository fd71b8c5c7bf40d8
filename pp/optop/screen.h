/* The terminal: its keys, and text that is safe to put on it. Only screen.c knows of curses. */
#ifndef PP_OPTOP_SCREEN_H
#define PP_OPTOP_SCREEN_H

#include "libutil/util.h"

#define CONTROL(letter) ((letter) - 'A' + 1)

/* A key is one of these, or a byte. */
enum screen_key {
	SCREEN_NO_KEY = 0,
	SCREEN_ENTER = '\n',
	SCREEN_ESCAPE = 27,
	SCREEN_BACKSPACE = 127,
	SCREEN_UP = 256,
	SCREEN_DOWN,
	SCREEN_LEFT,
	SCREEN_RIGHT,
	SCREEN_PAGE_UP,
	SCREEN_PAGE_DOWN,
	SCREEN_HOME,
	SCREEN_END,
	SCREEN_RESIZED,
	SCREEN_GONE, /* the terminal has hung up */
};

enum screen_style {
	STYLE_PLAIN,
	STYLE_BAR,
	STYLE_HEADING,
	STYLE_CURSOR,
	STYLE_FAINT,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_FLAME,
	STYLE_OTHER_FLAME,
	STYLE_KERNEL_FLAME,
	STYLE_END
};

/* False if the standard streams are no terminal, or one that cannot move its cursor. From then on
 * the terminal is restored however the program ends, SIGKILL aside.
 */
bool screen_open(void);
void screen_close(void);

int screen_width(void);
int screen_height(void);
/* Waits for a key, for a signal or for @ms to pass. */
int screen_read_key(int ms);

/* How many bytes of @text, in whole characters, fit @width columns. */
size_t screen_fit(const char *text, int width);
void screen_erase(void);
/* Fills @width columns with @text, which may be anyone's, less its first @skip columns. */
void screen_put(int y, int x, int width, enum screen_style style, const char *text, int skip);
void screen_show(void);
/* The next screen_show() writes everything anew. */
void screen_distrust(void);

#endif
