/* The memory that its mapping does not explain: .bss, a new heap, and a stack as it grows. */
#include "libcollect/task/data.h"

#include "libutil/proc.h"

/* How many mappings a binary can have between its code and its .bss. */
#define MOST_SEGMENTS 8
#define LARGEST_PAGE (64 << 10)
#define MOST_STACK_GROWTH (8 << 20)

/* @mapping, or the nearest one before it, that holds a file's code; or NULL. */
static const struct mapping *code_before(const struct space *space, const struct mapping *mapping)
{
	for (int steps = 0; mapping && steps <= MOST_SEGMENTS; steps++) {
		if (!mapping->is_data && mapping->binary->kind == DB_IMAGE_FILE)
			return mapping;
		mapping = space_find_previous(space, mapping->start);
	}
	return NULL;
}

/* The loader maps .bss as anonymous memory, straight after the rest of its binary. After dlclose(),
 * which the kernel does not report, other memory may lie there. @start is on the binary's scale.
 */
static bool may_be_bss(const struct mapping *holder, uint64_t start, uint64_t file_end,
		       bool is_program)
{
	if (holder->binary->kind == DB_IMAGE_FILE || start < file_end)
		return false;
	return is_program || !file_end || start - file_end < LARGEST_PAGE;
}

static bool find_variable(const struct process *process, const struct mapping *holder,
			  uint64_t address, struct location *location)
{
	const struct mapping *code = code_before(&process->space, holder);
	uint64_t bias, file_end;

	if (!code || !code->binary->image ||
	    !image_code_bias(code->binary->image, code->start, code->offset, &bias) ||
	    !image_holds_address(code->binary->image, address - bias, &file_end))
		return false;
	if (holder->binary != code->binary &&
	    !may_be_bss(holder, holder->start - bias, file_end, code->binary == process->program))
		return false;
	*location = (struct location){ .binary = code->binary,
				       .offset = (address - bias) | DB_DATA_LINK_TIME };
	return true;
}

struct location data_locate(const struct process *process, uint64_t address)
{
	const struct mapping *mapping = space_find_next(&process->space, address);
	struct location location = { 0 };

	if (mapping && mapping->start <= address &&
	    find_variable(process, mapping, address, &location))
		return location;
	/* The fault that makes a stack grow comes before the record of that. */
	if (mapping &&
	    (mapping->start <= address || (mapping->binary->kind == DB_IMAGE_STACK &&
					   mapping->start - address < MOST_STACK_GROWTH)))
		return (struct location){ .binary = mapping->binary,
					  .offset = mapping_offset(mapping, address) };
	/* The kernel's addresses are not written down. */
	if ((int64_t)address > 0)
		location.offset = address;
	return location;
}

struct binary *data_before_growth(const struct process *process, const struct binary *binary)
{
	const struct mapping *old = space_find_next(&process->space, binary->start);

	if (binary->kind != DB_IMAGE_ANON || !old || !old->is_data || old->start != binary->start ||
	    old->end >= binary->end)
		return NULL;
	if (old->binary->kind != DB_IMAGE_ANON || old->binary->start != binary->start ||
	    old->binary->pid != binary->pid || strcmp(old->binary->path, binary->path))
		return NULL;
	return binary_get(old->binary);
}

void data_recognise_heap(struct process *process, struct binary *binary)
{
	char *name;

	if (binary->kind != DB_IMAGE_ANON)
		return;
	if (!process->heap_start)
		process->heap_start = proc_stat(process->pid, PROC_STAT_HEAP_START);
	if (binary->start != roundup(process->heap_start, getpagesize()))
		return;
	name = strdup("[heap]");
	if (!name)
		return;
	free(binary->path);
	binary->path = name;
	binary->kind = DB_IMAGE_HEAP;
}
