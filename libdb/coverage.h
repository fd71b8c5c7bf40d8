/* How much of the CPU time that the kernel counted was sampled, and the words for what was not.
 * operf, the reports and opadvise all say it through this. A zeroed coverage has nothing missing.
 */
#ifndef LIBDB_COVERAGE_H
#define LIBDB_COVERAGE_H

#include "libdb/format.h"
#include "libutil/error.h"

#define DB_COVERAGE_PROGRAMS 64
#define DB_PROGRAM_NAME_SIZE 16

struct db_part;

struct db_unsampled_program {
	char name[DB_PROGRAM_NAME_SIZE];
	enum db_unsampled cause;
	uint64_t ns;
};

struct db_coverage {
	uint64_t counted_ns;
	uint64_t sampled_ns;
	uint64_t kernel_ns; /* which is in neither, if only user code is sampled */
	uint64_t unsampled_ns[DB_UNSAMPLED_END];
	/* Those with the most unsampled time, the most first. */
	struct db_unsampled_program programs[DB_COVERAGE_PROGRAMS];
};

/* @program is a process's name, or "" if it is not known. */
void db_coverage_add_unsampled(struct db_coverage *coverage, enum db_unsampled cause,
			       const char *program, uint64_t ns);
/* A part that was imported, or written before version 2, adds nothing. */
void db_coverage_add_part(struct db_coverage *coverage, const struct db_part *part);
void db_coverage_add(struct db_coverage *sum, const struct db_coverage *coverage);

uint64_t db_coverage_unsampled_ns(const struct db_coverage *coverage);
/* From 0 to 1. */
double db_coverage_unsampled_share(const struct db_coverage *coverage);
/* Whether so much is missing that the user must be told. If so, @flaw says how much, in which
 * programs, why and what to do.
 */
bool db_coverage_explain(const struct db_coverage *coverage, struct error *flaw);
/* The same for time in the kernel, where only user code was sampled. */
bool db_coverage_explain_kernel(const struct db_coverage *coverage, struct error *flaw);

#endif
