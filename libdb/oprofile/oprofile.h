/* OProfile's sessions: a tree of small files, each named for what it counts. */
#ifndef LIBDB_OPROFILE_OPROFILE_H
#define LIBDB_OPROFILE_OPROFILE_H

#include "libdb/part.h"

#define DB_OPROFILE_TIMER "TIMER"
#define DB_OPROFILE_CPU_TIMER 4
#define DB_OPROFILE_CPU_AMD64 69

/* Converts the OProfile files in the session folder @path to one part, or gives NULL if there are
 * none. @flags are db_part_open()'s.
 */
int db_oprofile_read(struct db_part **out, int dir, const char *path, unsigned int flags,
		     struct error *err);

enum db_oprofile_kind {
	DB_OPROFILE_NONE,
	DB_OPROFILE_ROOT, /* a file, by its path */
	DB_OPROFILE_KERN, /* the kernel or a module, by its name */
	DB_OPROFILE_ANON, /* a mapping of one process */
};

struct db_oprofile_image {
	enum db_oprofile_kind kind;
	const char *name;
	uint32_t tgid; /* with start and end, for DB_OPROFILE_ANON */
	uint64_t start;
	uint64_t end;
};

/* What the path of a sample file says. */
struct db_oprofile_name {
	struct db_oprofile_image application;
	struct db_oprofile_image code;
	struct db_oprofile_image callee; /* DB_OPROFILE_NONE unless the file holds arcs */
	const char *event;
	uint32_t count;
	uint32_t unit_mask;
	uint32_t tgid; /* these three may be DB_ANY */
	uint32_t tid;
	uint32_t cpu;
};

/* Version 0x13, as a 64-bit little-endian machine lays it out. */
struct db_oprofile_header {
	char magic[4];
	uint32_t version;
	uint32_t cpu_type;
	uint32_t event_code;
	uint32_t unit_mask;
	uint32_t count;
	uint32_t is_kernel;
	uint32_t padding;
	double cpu_mhz;
	uint64_t mtime;
	uint32_t callee_is_kernel;
	uint32_t padding2;
	uint64_t anon_start;
	uint64_t callee_anon_start;
};

static_assert(sizeof(struct db_oprofile_header) == 72, "file format");

/* The key is an offset; for an arc, the caller's in its high half and the callee's in the low. */
struct db_oprofile_entry {
	uint64_t key;
	uint64_t count;
};

/* Makes an empty session "current" in @session_dir, which must not have one. */
int db_oprofile_create(const char *session_dir, struct error *err);
/* Adds one sample file to it. The header's magic, version and what @name says are filled in. */
int db_oprofile_write(const char *session_dir, const struct db_oprofile_name *name,
		      const struct db_oprofile_header *header,
		      const struct db_oprofile_entry *entries, size_t count, struct error *err);

#endif
