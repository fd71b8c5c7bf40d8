/* The layout of a jitdump file: see jitdump-specification.txt, in the documentation of Linux's perf. */
#ifndef LIBCOLLECT_RUNTIME_JIT_DUMP_H
#define LIBCOLLECT_RUNTIME_JIT_DUMP_H

#include "libcollect/runtime/jit/file.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_OWN_CLOCK 1
/* V8 has this for padding. It adds the size of an ELF header to the addresses of lines. */
#define DUMP_BY_V8 0xdeadbeef
enum {
	DUMP_CODE_LOAD,
	DUMP_CODE_MOVE,
	DUMP_LINES,
	DUMP_CLOSE,
	DUMP_FRAMES
};

struct dump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t type, size;
	uint64_t time;
};

struct dump_code {
	uint32_t pid, tid;
	uint64_t vma;
	union {
		struct {
			uint64_t start, size, index;
			char name[JIT_NAME_SIZE];
		} load;
		struct {
			uint64_t from, start, size, index;
		} move;
	};
};

/* An .eh_frame section follows, and then its index. They count as lying after the code. */
struct dump_frames {
	uint64_t size, index_size, mapped_size;
};
#define DUMP_FRAMES_ALIGNMENT 8

struct dump_lines {
	uint64_t start, count;
};

/* The name of a file follows each, without padding. */
struct dump_line {
	uint64_t address;
	uint32_t number, column;
};
#define DUMP_SAME_FILE "\xff"

#endif
