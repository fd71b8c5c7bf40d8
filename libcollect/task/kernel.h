/* The kernel's address space: its own text and its modules'. It reads nothing until it is asked. */
#ifndef LIBCOLLECT_TASK_KERNEL_H
#define LIBCOLLECT_TASK_KERNEL_H

#include "libcollect/task/binary.h"
#include "libcollect/task/kallsyms.h"

struct kernel;

/* Unless @live, it knows only what kernel_map() tells it. NULL without memory. */
struct kernel *kernel_new(bool live, const char *cache_dir);
/* A RECORD_MAP_KERNEL or RECORD_MAP_MODULE. */
void kernel_map(struct kernel *kernel, const struct record_map *map);
/* Modules may have come or gone since the last round. */
void kernel_end_round(struct kernel *kernel);

/* The image that kernel threads belong to. */
struct binary *kernel_image(struct kernel *kernel);
struct location kernel_locate(struct kernel *kernel, uint64_t address, bool is_return);
/* The symbol's start is an offset, like the location's. */
bool kernel_name(struct kernel *kernel, const struct location *location,
		 struct kernel_symbol *symbol);
/* Whether samples were located while the kernel hid its addresses. */
bool kernel_is_hidden(const struct kernel *kernel);
/* Accepts NULL. */
void kernel_free(struct kernel *kernel);

#endif
