/* Tells what holds a data address: a binary's variables, the heap, the stack or another mapping. */
#ifndef LIBCOLLECT_TASK_DATA_H
#define LIBCOLLECT_TASK_DATA_H

#include "libcollect/task/tasks.h"

/* As struct db_data keeps it. */
struct location data_locate(const struct process *process, uint64_t address);
/* The kernel reports a mapping afresh each time it grows, as a thread's arena does by the page. Returns
 * a reference to what stands for the one that the new @binary extends, or NULL.
 */
struct binary *data_before_growth(const struct process *process, const struct binary *binary);
/* The kernel calls a heap anonymous when it first maps it. Renames @binary if it is that. */
void data_recognise_heap(struct process *process, struct binary *binary);

#endif
