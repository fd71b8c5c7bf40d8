// SPDX-License-Identifier: GPL-2.0-or-later
/* The memory behind a CPU's ring, and its mapping into the reader. */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "driver.h"

/* A ring that is too large fails; it does not send the OOM killer after the profiled programs. */
#define RING_GFP (GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* A handler may have interrupted the scheduler, so it leaves the waking to this. */
static void wake_readers(struct irq_work *work)
{
	struct buffer *buffer = container_of(work, struct buffer, wakeup);

	wake_up_interruptible(&buffer->recording->readers);
}

static int allocate_pages(struct buffer *buffer, int node)
{
	unsigned long i, ring_pages = buffer->ring.size / PAGE_SIZE;

	buffer->page_count = 1 + 2 * ring_pages;
	buffer->pages = kvcalloc(buffer->page_count, sizeof(*buffer->pages), GFP_KERNEL);
	if (!buffer->pages)
		return -ENOMEM;
	for (i = 0; i <= ring_pages; i++) {
		buffer->pages[i] = alloc_pages_node(node, RING_GFP, 0);
		if (!buffer->pages[i])
			return -ENOMEM;
		if (i)
			buffer->pages[i + ring_pages] = buffer->pages[i];
		cond_resched();
	}
	buffer->ring.page = vmap(buffer->pages, buffer->page_count, VM_MAP, PAGE_KERNEL);
	if (!buffer->ring.page)
		return -ENOMEM;
	buffer->ring.data = (char *)buffer->ring.page + PAGE_SIZE;
	return 0;
}

/* As many as were allocated: the control page, and the ring's once. */
static void free_pages_of(struct buffer *buffer)
{
	unsigned long i, ring_pages = buffer->ring.size / PAGE_SIZE;

	for (i = 0; i <= ring_pages && buffer->pages[i]; i++)
		__free_page(buffer->pages[i]);
}

struct buffer *buffer_create(struct recording *recording, unsigned int cpu)
{
	struct buffer *buffer = kzalloc_node(sizeof(*buffer), GFP_KERNEL, cpu_to_node(cpu));

	if (!buffer)
		return NULL;
	buffer->recording = recording;
	buffer->ring.size = recording->setup.ring_bytes;
	buffer->ring.watermark = recording->setup.watermark_bytes;
	init_irq_work(&buffer->wakeup, wake_readers);
	if (allocate_pages(buffer, cpu_to_node(cpu))) {
		buffer_destroy(buffer);
		return NULL;
	}
	return buffer;
}

void buffer_destroy(struct buffer *buffer)
{
	if (!buffer)
		return;
	irq_work_sync(&buffer->wakeup);
	vunmap(buffer->ring.page);
	if (buffer->pages)
		free_pages_of(buffer);
	kvfree(buffer->pages);
	kfree(buffer);
}

int buffer_map(struct buffer *buffer, struct vm_area_struct *vma)
{
	unsigned long count = buffer->page_count;

	if (vma_pages(vma) != count || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	/* Other processes' stacks belong neither in a child nor in a core file. */
	vm_flags_set(vma, VM_DONTCOPY | VM_DONTDUMP | VM_DONTEXPAND);
	return vm_insert_pages(vma, vma->vm_start, buffer->pages, &count);
}

bool buffer_is_ready(struct buffer *buffer)
{
	struct opscope_ring_page *page = buffer->ring.page;

	return READ_ONCE(page->head) - READ_ONCE(page->tail) >= buffer->ring.watermark;
}
