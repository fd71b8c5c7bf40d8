/* mksession SESSION_FOLDER: writes a part whose every count is known, from lines on standard
 * input. Bars part the fields of a line. Each of the first eight holds until it is given again.
 *
 *   event|NAME|PERIOD[|FLAGS[|UNIT_MASK]]
 *   thread|PID|TID|NAME|EXECUTABLE[|KEY|VALUE]...      with its labels
 *   cpu|N
 *   slice|N
 *   region|NAME                               with no name, none
 *   data|FRAME|LATENCY|SOURCE
 *   wait|KIND|FILE                            with no file, the last data is the lock
 *   plain                                     no data and no wait
 *   meta|KEY|VALUE
 *   loss|CAUSE|COUNT     total|KIND|COUNT     tick|N|COUNT
 *   sample|COUNT[xWEIGHT]|FRAME...            outermost first, after cut[:CAUSE] if it had callers
 *   waits|COUNTxLONGEST|FRAME...     carry|BEFORExWITHIN|FRAME...
 *   woken|COUNTxWEIGHT|WAKER|FRAME...         the frames are those that waited
 *   waker|COUNTxWEIGHT|FRAME...      peak|COUNT|LONGEST      these two as in format 1
 *
 * A frame is IMAGE=SYMBOL, IMAGE=SYMBOL@FILE:LINE, IMAGE+OFFSET for code that the file itself names,
 * or IMAGE alone for an address with no name. A ~ before it makes it an interpreter's. The images
 * vmlinux, anon, [jit] and unknown are of those kinds, *.py is a source, and any other is a file.
 * In a source, and with a line in [jit], a symbol is one that a runtime has named.
 */
#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "libdb/label.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define SYMBOL_SIZE 64

static struct db_writer *writer;
static struct db_context context = { .slice = DB_ANY };
static uint64_t period;
static char *rest;

static char *field(void)
{
	return strsep(&rest, "|") ?: "";
}

static uint64_t number(void)
{
	return strtoull(field(), NULL, 0);
}

static enum db_image_kind kind_of(const char *name)
{
	static const struct {
		const char *glob;
		enum db_image_kind kind;
	} kinds[] = {
		{ .glob = "vmlinux", .kind = DB_IMAGE_KERNEL },
		{ .glob = "anon", .kind = DB_IMAGE_ANON },
		{ .glob = "\\[jit\\]", .kind = DB_IMAGE_JIT },
		{ .glob = "*.py", .kind = DB_IMAGE_SOURCE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!fnmatch(kinds[i].glob, name, 0))
			return kinds[i].kind;
	return DB_IMAGE_FILE;
}

static db_id add_image(const char *name)
{
	struct db_image image = { .path = db_writer_string(writer, name), .kind = kind_of(name) };

	return strcmp(name, "unknown") ? db_writer_add(writer, DB_IMAGE, &image) : 0;
}

static void set_event(void)
{
	struct db_event event = { .name = db_writer_string(writer, field()) };

	period = event.count = number();
	event.flags = number();
	if (!(event.flags & (DB_EVENT_KERNEL | DB_EVENT_USER)))
		event.flags |= DB_EVENT_KERNEL | DB_EVENT_USER;
	event.unit_mask = number();
	context.event = db_writer_add(writer, DB_EVENT, &event);
}

static void set_thread(void)
{
	struct db_thread thread = { .pid = number() };

	thread.tid = number();
	thread.name = db_writer_string(writer, field());
	thread.application = add_image(field());
	while (rest) {
		const char *key = field();

		thread.labels = db_label_add_text(writer, thread.labels, key, field());
	}
	context.thread = db_writer_add(writer, DB_THREAD, &thread);
}

static void set_cpu(void)
{
	context.cpu = number();
}

static void set_slice(void)
{
	context.slice = number();
}

static void add_meta(void)
{
	const char *key = field();

	db_writer_meta(writer, key, "%s", field());
}

static void add_counter(enum db_type type, db_id subject, uint64_t weight)
{
	uint32_t item = number();
	uint64_t count = number();

	db_writer_count(writer, type, subject, item, count, count * weight);
}

static void add_loss(void)
{
	add_counter(DB_LOSS, context.event, 0);
}

static void add_total(void)
{
	add_counter(DB_TOTAL, context.event, 0);
}

static void add_tick(void)
{
	add_counter(DB_TICK, db_writer_add(writer, DB_CONTEXT, &context), period);
}

/* The same in every part. Neighbours are far apart, but for a chance in millions. */
static uint64_t offset_of(const char *name)
{
	return (XXH32(name, strlen(name), 0) % (1 << 24) + 1) * SYMBOL_SIZE;
}

static db_id add_line(char *text)
{
	struct db_line line = { .file = db_writer_string(writer, strsep(&text, ":")) };

	line.number = strtoul(text ?: "", NULL, 10);
	return db_writer_add(writer, DB_LINE, &line);
}

static struct db_frame make_frame(char *name, db_id caller, uint32_t flags)
{
	struct db_frame frame = { .caller = caller, .flags = flags, .offset = 1 };
	char *line = name, *offset = strstr(name, "+0x");
	const char *image;

	if (*name == '~') {
		frame.flags |= DB_FRAME_INTERPRETER;
		name++;
	}
	if (offset) {
		*offset = '\0';
		frame.offset = strtoull(offset + 1, NULL, 0);
	}
	strsep(&line, "@");
	if (line)
		frame.line = add_line(line);
	image = strsep(&name, "=");
	frame.image = add_image(image);
	if (name &&
	    (kind_of(image) == DB_IMAGE_SOURCE || (kind_of(image) == DB_IMAGE_JIT && line))) {
		const struct db_symbol symbol = { .image = frame.image,
						  .name = db_writer_string(writer, name),
						  .offset = DB_FIRST_NAMED_OFFSET + offset_of(name),
						  .size = 1 };

		db_writer_add(writer, DB_SYMBOL, &symbol);
		frame.offset = symbol.offset;
		frame.flags &= ~DB_FRAME_RETURN;
	} else if (name) {
		const struct db_symbol symbol = { .image = frame.image,
						  .name = db_writer_string(writer, name),
						  .offset = offset_of(name),
						  .size = SYMBOL_SIZE };

		db_writer_add(writer, DB_SYMBOL, &symbol);
		/* A call as the last instruction returns into the next function. */
		frame.offset = symbol.offset + (flags & DB_FRAME_RETURN ? SYMBOL_SIZE : 0);
	}
	return frame;
}

static db_id add_frames(void)
{
	uint32_t flags = 0;
	db_id frame = 0;

	while (rest) {
		char *name = field();

		if (!strcmp(name, "cut")) {
			flags = DB_FRAME_CUT;
		} else if (text_starts_with(name, "cut:")) {
			flags = db_frame_cut_flags(strtoul(name + strlen("cut:"), NULL, 10));
		} else {
			struct db_frame record =
				make_frame(name, frame, flags | (rest ? DB_FRAME_RETURN : 0));

			frame = db_writer_add(writer, DB_FRAME, &record);
			flags = 0;
		}
	}
	return frame;
}

static struct db_counter amounts(void)
{
	char *end;
	uint64_t count = strtoull(field(), &end, 10);

	return (struct db_counter){ .count = count,
				    .weight = *end ? strtoull(end + 1, NULL, 10) : count * period };
}

static void add_stack(enum db_type type)
{
	struct db_counter given = amounts();
	db_id frame = add_frames();

	db_writer_count(writer, type, db_writer_add(writer, DB_CONTEXT, &context), frame,
			given.count, given.weight);
}

static void add_woken(void)
{
	struct db_counter given = amounts();
	struct db_frame waker = make_frame(field(), 0, 0);
	struct db_context labelled = context;

	labelled.labels = db_label_add(writer, context.labels, DB_LABEL_WAITER, add_frames());
	db_writer_count(writer, DB_WAKER, db_writer_add(writer, DB_CONTEXT, &labelled),
			db_writer_add(writer, DB_FRAME, &waker), given.count, given.weight);
}

static void add_waits(void)
{
	add_stack(DB_WAIT_PEAK);
}

static void add_carry(void)
{
	add_stack(DB_WAIT_CARRY);
}

static void add_sample(void)
{
	add_stack(DB_SAMPLE);
}

static void add_waker(void)
{
	add_stack(DB_WAKER);
}

static void add_peak(void)
{
	uint64_t count = number();

	db_writer_count(writer, DB_WAIT_PEAK, db_writer_add(writer, DB_CONTEXT, &context), 0, count,
			number());
}

static void set_region(void)
{
	const char *name = field();

	context.labels = *name ? db_label_add_text(writer, 0, DB_LABEL_REGION, name) : 0;
}

static void set_plain(void)
{
	context.detail = 0;
}

static void set_data(void)
{
	const struct db_frame location = make_frame(field(), 0, 0);
	struct db_data data = { .image = location.image,
				.offset = location.offset,
				.latency = number() };

	data.source = number();
	context.detail = db_writer_add(writer, DB_DATA, &data);
}

static void set_wait(void)
{
	struct db_wait wait = { .kind = number() };

	if (rest)
		wait.file = db_writer_string(writer, field());
	else
		wait.lock = context.detail;
	context.detail = db_writer_add(writer, DB_WAIT, &wait);
}

static void run(const char *word)
{
	static const struct {
		const char *word;
		void (*run)(void);
	} commands[] = {
		{ .word = "event", .run = set_event },	 { .word = "thread", .run = set_thread },
		{ .word = "cpu", .run = set_cpu },	 { .word = "slice", .run = set_slice },
		{ .word = "region", .run = set_region }, { .word = "data", .run = set_data },
		{ .word = "wait", .run = set_wait },	 { .word = "plain", .run = set_plain },
		{ .word = "meta", .run = add_meta },	 { .word = "loss", .run = add_loss },
		{ .word = "total", .run = add_total },	 { .word = "tick", .run = add_tick },
		{ .word = "sample", .run = add_sample }, { .word = "waits", .run = add_waits },
		{ .word = "carry", .run = add_carry },	 { .word = "woken", .run = add_woken },
		{ .word = "waker", .run = add_waker },	 { .word = "peak", .run = add_peak },
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(word, commands[i].word)) {
			commands[i].run();
			return;
		}
	}
	errx(EXIT_FAILURE, "unknown command '%s'", word);
}

int main(int argc, char **argv)
{
	AUTO_FREE char *line = NULL;
	struct error error;
	size_t size = 0;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: mksession SESSION_FOLDER");
	if (file_make_dirs(argv[1], 0777, &error) ||
	    db_writer_create(&writer, open(argv[1], O_RDONLY | O_DIRECTORY), &error))
		errx(EXIT_FAILURE, "%s", error.text);
	while (getline(&line, &size, stdin) > 0) {
		line[strcspn(line, "\n")] = '\0';
		rest = line;
		run(field());
	}
	if (db_writer_error(writer, &error))
		errx(EXIT_FAILURE, "%s", error.text);
	db_writer_close(writer);
	return EXIT_SUCCESS;
}
