/* jitdump_walk FILE: asks for the lines and unwind rules of a jitdump's code, for the fuzzer. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcollect/runtime/jit/details.h"

#define PLACES 3

struct walk {
	struct jit_file file;
	size_t lines;
};

static void ask(void *ctx, const struct jit_entry *entry)
{
	struct jit_code *code = jit_code_new(entry->start, entry->size, entry->name ?: "");
	char source[JIT_NAME_SIZE];
	struct walk *walk = ctx;

	if (!code)
		return;
	code->details = entry->details;
	for (uint64_t i = 0; i < PLACES; i++) {
		uint64_t address = code->start + code->size / PLACES * i;
		union cfi_any_rule any;

		memset(&any, 0, sizeof(any));
		jit_details_rule(&walk->file, code, address, &any.rule);
		if (jit_details_line(&walk->file, code, address, source))
			walk->lines++;
	}
	jit_code_put(code);
}

int main(int argc, char **argv)
{
	struct record map = { .type = RECORD_MAP, .pid = getpid() };
	struct walk walk = { 0 };
	struct stat status;

	if (argc != 2 || stat(argv[1], &status))
		return 2;
	map.map = (struct record_map){ .path = argv[1],
				       .device = status.st_dev,
				       .inode = status.st_ino };
	jit_file_init(&walk.file, getpid(), 0);
	jit_file_use_dump(&walk.file, &map);
	jit_file_read(&walk.file, true, ask, &walk);
	jit_file_close(&walk.file);
	printf("%zu lines\n", walk.lines);
	return walk.lines ? 0 : 1;
}
