/* jit map|dump|silent STEP...: a small JIT, which announces its code in a perf map, in a jitdump
 * file, or not at all. Slot N is the page at 0x10000000 + N * 0x1000. The steps:
 *
 *   load:SLOT:NAME   move:SLOT:TO   run:SLOT:MS   protect:SLOT   sleep:0:MS
 *   fork:0:COUNT   a child takes the next COUNT steps, and announces nothing
 *   spawn:0:COUNT  the same, but the parent does not wait for it
 *   exec:0:        the later steps are a new program's, which announces nothing
 *
 * It leaves its process number in ./jit.pid, so that the caller can remove the perf map.
 */
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include "burn.h"

#define PAGE 4096
#define SLOTS 16
#define NAME_ROOM 8
#define SLOT(number) ((char *)0x10000000 + (number)*PAGE)

#ifdef __x86_64__
#define COUNT_DOWN "push %rbp; mov %rsp, %rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret"
#else
#define COUNT_DOWN \
	"stp x29, x30, [sp, -16]!; mov x29, sp; 1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret"
#endif
__asm__(".pushsection .rodata; .balign 4; code: " COUNT_DOWN "; code_end: .popsection");
extern const char code[], code_end[];

struct dump_record {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t vma, fields[4];
};

static int map = -1, dump = -1;

static uint64_t now(void)
{
	return clock_us(CLOCK_MONOTONIC) * 1000;
}

static void put(const void *data, size_t size)
{
	MUST(write(dump, data, size) == (ssize_t)size);
}

static void open_dump(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	char name[32];

	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	dump = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
	put(header, sizeof(header));
	MUST(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump, 0) != MAP_FAILED);
}

static void place_code(char *at)
{
	memcpy(at, code, code_end - code);
	__builtin___clear_cache(at, at + PAGE);
}

static void load(char *at, const char *name)
{
	size_t size = code_end - code, fixed = sizeof(struct dump_record) - sizeof(uint64_t);

	place_code(at);
	/* So that two pieces of code differ, as they would. */
	strncpy(at + size, name, NAME_ROOM);
	size += NAME_ROOM;
	if (map >= 0)
		dprintf(map, "%lx %zx %s\n", (long)at, size, name);
	if (dump < 0)
		return;
	put(&(struct dump_record){ 0,
				   fixed + strlen(name) + 1 + size,
				   now(),
				   getpid(),
				   getpid(),
				   (long)at,
				   { (long)at, size } },
	    fixed);
	put(name, strlen(name) + 1);
	put(at, size);
}

static void move(char *from, const char *to)
{
	char *at = SLOT(atol(to));

	place_code(at);
	put(&(struct dump_record){ 1,
				   sizeof(struct dump_record),
				   now(),
				   getpid(),
				   getpid(),
				   (long)at,
				   { (long)from, (long)at, code_end - code } },
	    sizeof(struct dump_record));
}

static KEEP void run(char *at, const char *ms)
{
	FOR_CPU_US(atol(ms) * 1000)((void (*)(long))at)(500000);
}

static void protect(char *at, const char *unused)
{
	MUST(!mprotect(at, PAGE, PROT_READ | PROT_EXEC));
}

static void pause_for(char *unused, const char *ms)
{
	usleep(atol(ms) * 1000);
}

static void take_step(char *step)
{
	static const struct {
		const char *name;
		void (*take)(char *at, const char *value);
	} steps[] = { { "load", load },
		      { "move", move },
		      { "run", run },
		      { "protect", protect },
		      { "sleep", pause_for } };
	const char *name = strsep(&step, ":"), *slot = strsep(&step, ":");

	MUST(slot);
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++)
		if (!strcmp(name, steps[i].name))
			steps[i].take(SLOT(atol(slot)), step);
}

int main(int argc, char **argv)
{
	char path[32];

	MUST(argc > 1);
	dprintf(open("jit.pid", O_WRONLY | O_CREAT | O_APPEND, 0644), "%d\n", getpid());
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	if (!strcmp(argv[1], "map"))
		MUST((map = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)) >= 0);
	else if (!strcmp(argv[1], "dump"))
		open_dump();
	MUST(mmap(SLOT(0), SLOTS * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		  MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == SLOT(0));
	for (int i = 2; i < argc; i++) {
		int count;

		if (!strcmp(argv[i], "exec:0:")) {
			argv[i - 1] = argv[0];
			argv[i] = "silent";
			MUST(!execv(argv[0], argv + i - 1));
		} else if (sscanf(argv[i], "fork:0:%d", &count) != 1 &&
			   sscanf(argv[i], "spawn:0:%d", &count) != 1) {
			take_step(argv[i]);
		} else if (fork()) {
			if (*argv[i] == 'f')
				wait(NULL);
			i += count;
		} else {
			map = dump = -1;
			argc = i + 1 + count;
		}
	}
	return 0;
}
