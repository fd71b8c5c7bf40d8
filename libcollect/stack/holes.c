/* An interrupt cannot take a fault, so its copy ends at the first page that was never touched, as in
 * the unused part of a large local array. A read from outside makes the kernel map its shared page of
 * zeros there. That costs the program no memory, and its first write faults as it would have.
 */
#include "libcollect/stack/holes.h"

#include <fcntl.h>

#include "libcollect/machine.h"
#include "libcollect/stack/walk.h"
#include "libcollect/task/mapped_file.h"
#include "libutil/file.h"
#include "libutil/proc.h"
#include "libutil/text.h"
#include "opscope_abi.h"

/* A process with many threads has many holes, and long maps. So a filling earns a rest this many
 * times as long.
 */
#define REST_FACTOR 50
#define MOST_REST_SAVED_NS (500 * NS_PER_MS)

/* A first read of a filled page no longer faults, which a profile of faults would lack. */
static bool may_fill(const struct pipeline_config *config)
{
	for (size_t i = 0; i < config->event_count; i++)
		if (strcasestr(config->events[i].name, "fault"))
			return false;
	return config->live;
}

/* Without memory the list is cut short. */
static void list_private_memory(struct holes *holes, uint32_t tid)
{
	const char *const *names = TEXT_GLOBS("", "[[]stack]", "[[]heap]", "[[]anon:*");
	AUTO_FREE char *path = text_format("/proc/%u/maps", tid);
	AUTO_FCLOSE FILE *in = path ? fopen(path, "re") : NULL;
	AUTO_FREE char *line = NULL;
	struct record_map map;
	size_t room;

	holes->memory.count = 0;
	while (in && getline(&line, &room, in) > 0)
		if (mapped_line_parse(line, &map) && text_matches(names, map.path) &&
		    vec_push(&holes->memory, (struct hole_range){ map.start, map.end }))
			return;
}

/* The sample is old, so by now its address may be a file's, a device's or shared memory. */
static bool is_private_memory(const struct walk *walk, uint64_t first, uint64_t last)
{
	struct holes *holes = &walk->stack->holes;

	if (holes->pid != walk->process->pid || holes->round != walk->stack->round)
		list_private_memory(holes, walk->thread->tid);
	holes->pid = walk->process->pid;
	holes->round = walk->stack->round;
	vec_for_each(range, &holes->memory)
		if (range->start <= first && last < range->end)
			return true;
	return false;
}

/* Where a userfaultfd serves the page, this file fails, while process_vm_readv() would wait. */
static bool read_pages(uint32_t tid, uint64_t first, uint64_t last)
{
	AUTO_CLOSE int fd = proc_open(tid, "mem", O_RDONLY);
	char byte;

	if (fd < 0)
		return false;
	for (uint64_t page = first; page <= last; page += getpagesize())
		if (pread(fd, &byte, sizeof(byte), (off_t)page) != sizeof(byte))
			return false;
	return true;
}

void holes_fill(struct walk *walk, const struct unwind *unwind)
{
	uint64_t end = unwind->stack_start + unwind->stack_size;
	uint64_t first = end - end % getpagesize(), last = unwind->missed + sizeof(uint64_t) - 1;
	struct holes *holes = &walk->stack->holes;
	uint32_t tid = walk->thread->tid;
	uint64_t *tried = &holes->tried[(first + tid) % HOLES_REMEMBERED], began;

	/* Samples that were taken before a hole was filled still have it. */
	if (*tried == first + tid || last - unwind->stack_start > OPSCOPE_MAX_STACK_BYTES)
		return;
	/* The kernel is most often handling the fault on that very page. */
	if (!unwind->stack_size && walk->sample->mode == RECORD_KERNEL)
		return;
	began = machine_clock();
	if (!rest_is_over(&holes->rest, began) || !may_fill(walk->stack->store->config))
		return;
	*tried = first + tid;
	/* Only the next samples can show the holes beyond this one. */
	if (is_private_memory(walk, first, last) && read_pages(tid, first, last))
		wish_for_haste(&walk->stack->wishes, HASTE_MILD);
	rest_add(&holes->rest, began, REST_FACTOR * (machine_clock() - began), MOST_REST_SAVED_NS);
}

void holes_free(struct holes *holes)
{
	vec_free(&holes->memory);
}
