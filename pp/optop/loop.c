/* The two ways of running: on a screen, and as tables in a pipe. */
#include <poll.h>
#include <signal.h>

#include "libutil/cli.h"
#include "libutil/text.h"
#include "pp/front.h"
#include "pp/optop/top.h"

/* Until there is something to show. */
#define EAGER_NS (250 * NS_PER_MS)
/* A signal that comes just before a wait is noticed this much later, at most. */
#define LONGEST_WAIT_MS 1000
#define ROWS_OF_A_LIVE_TABLE 20

static volatile sig_atomic_t stop_signal;

static void note_signal(int signal_number)
{
	stop_signal = signal_number;
}

void top_catch_signals(void)
{
	static const int signals[] = { SIGINT,	SIGTERM, SIGHUP,  SIGQUIT,   SIGPIPE,
				       SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF,
				       SIGXFSZ, SIGIO,	 SIGPWR,  SIGSTKFLT };
	const struct sigaction action = { .sa_handler = note_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (signals[i] != SIGHUP || !cli_is_under_nohup())
			sigaction(signals[i], &action, NULL);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaction(number, &action, NULL);
}

int top_stop_signal(void)
{
	return stop_signal;
}

static int ms_until(uint64_t deadline)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	return deadline <= now ? 0 : (int)MIN((deadline - now) / NS_PER_MS + 1, LONGEST_WAIT_MS);
}

static uint64_t next_refresh(const struct top *top)
{
	const struct pp_profile *profile = top->feed.profile;
	bool is_empty = !profile->samples.count;

	return top->feed.read_at + (is_empty ? MIN(EAGER_NS, top->interval_ns) : top->interval_ns);
}

int top_browse(struct top *top, struct error *err)
{
	top_build(top);
	top_draw(top);
	while (!top->is_done && !stop_signal) {
		bool refreshes = top->feed.follower && !top->is_paused;
		int key =
			screen_read_key(refreshes ? ms_until(next_refresh(top)) : LONGEST_WAIT_MS);

		if (key == SCREEN_GONE)
			break;
		if (key == SCREEN_RESIZED) {
			top_build(top);
		} else if (key != SCREEN_NO_KEY) {
			if (top->is_glance) {
				top->is_glance = false;
				top_build(top);
			}
			top_press(top, key);
		} else if (refreshes && !ms_until(next_refresh(top))) {
			int ret = top_refresh(top, err);

			if (ret)
				return ret;
			top->is_glance = true;
			top_build(top);
		} else {
			if (top->recorder)
				recorder_is_running(top->recorder);
			continue;
		}
		top_draw(top);
	}
	return 0;
}

static void print_row(const struct top *top, const struct top_row *row)
{
	char figures[TOP_FIGURES_SIZE];

	printf("%s ", top_figures(figures, top, row));
	text_put(stdout, row ? top_row_text(top, row) : top_page(top)->title);
	if (row && row->aside) {
		fputs("  (", stdout);
		text_put(stdout, row->aside);
		putchar(')');
	}
	putchar('\n');
}

static void print_table(struct top *top)
{
	AUTO_FREE char *status = top_status(top);
	const struct top_rows *rows = &top_page(top)->rows;
	size_t most = top_is_live(top) ? ROWS_OF_A_LIVE_TABLE : SIZE_MAX;

	text_put(stdout, status);
	putchar('\n');
	if (top->selection)
		print_row(top, NULL);
	else
		puts(top->absence.text);
	for (size_t i = 0; i < MIN(rows->count, most); i++)
		print_row(top, &rows->items[i]);
	putchar('\n');
	fflush(stdout);
}

int top_print(struct top *top, unsigned int count, struct error *err)
{
	for (unsigned int printed = 0; !count || printed < count; printed++) {
		while (top_is_live(top) && !stop_signal &&
		       ms_until(top->feed.read_at + top->interval_ns))
			poll(NULL, 0, ms_until(top->feed.read_at + top->interval_ns));
		if (stop_signal)
			break;
		if (top_is_live(top)) {
			int ret = top_refresh(top, err);

			if (ret)
				return ret;
		}
		top_build(top);
		if (!top->selection && !top->feed.follower && !top->recorder) {
			*err = top->absence;
			return -ENODATA;
		}
		print_table(top);
		if (!top_is_live(top))
			break;
	}
	if (top->selection) {
		const struct pp_needs shown = top_shown_needs(top);

		front_print_notes_on(top->selection, &shown);
	}
	return 0;
}
