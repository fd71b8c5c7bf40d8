/* Kernel addresses become an image and an offset here, so that no file shows where it loaded. */
#include "libcollect/task/kernel.h"

#include <inttypes.h>

#include "libcollect/task/space.h"
#include "libutil/file.h"

#define MODULE_NAME_SIZE 64

struct kernel {
	bool live;
	const char *cache_dir;
	struct binary *image;
	struct binary *generated; /* BPF programs, trampolines and the like */
	bool probed;
	uint64_t text; /* of the running kernel; 0 if hidden */
	struct kallsyms *core;

	/* Live, a module's binary has its range in start and end, and no file holds those. */
	struct space modules;
	struct space former_modules; /* until the end of the round in which they changed */
	bool modules_read; /* in this round */
	struct kallsyms *module_names;
	bool module_names_read; /* since the list last changed */
};

struct kernel *kernel_new(bool live, const char *cache_dir)
{
	struct kernel *kernel = calloc(1, sizeof(*kernel));

	if (!kernel)
		return NULL;
	kernel->live = live;
	kernel->cache_dir = cache_dir;
	kernel->image = binary_new(DB_IMAGE_KERNEL, "vmlinux");
	kernel->generated = binary_new(DB_IMAGE_KERNEL, "[kernel-generated]");
	if (!kernel->image || !kernel->generated) {
		kernel_free(kernel);
		return NULL;
	}
	if (live)
		image_kernel_build_id(NULL, &kernel->image->id);
	return kernel;
}

/* A recording from elsewhere gets the running kernel's names only if that is the same build. */
static void probe(struct kernel *kernel)
{
	const struct image_id *id = &kernel->image->id;
	struct image_id running = { 0 };

	if (kernel->probed)
		return;
	kernel->probed = true;
	image_kernel_build_id(NULL, &running);
	if (!kernel->live && (!running.size || memcmp(running.bytes, id->bytes, sizeof(id->bytes))))
		return;
	kernel->text = kallsyms_text();
	if (kernel->text)
		kernel->core = kallsyms_load_core(kernel->text, kernel->cache_dir, id);
}

void kernel_map(struct kernel *kernel, const struct record_map *map)
{
	struct binary *binary;

	if (map->flags & RECORD_MAP_KERNEL)
		binary = binary_get(kernel->image);
	else
		binary = binary_new(DB_IMAGE_MODULE, map->path);
	if (!binary)
		return;
	binary->id = map->id;
	if (map->flags & RECORD_MAP_THIS_BOOT) {
		binary->start = map->start;
		binary->end = map->end;
	}
	space_add(&kernel->modules, (struct mapping){ .start = map->start,
						      .end = map->end,
						      .offset = map->offset,
						      .binary = binary });
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct mapping *)a)->start, ((const struct mapping *)b)->start);
}

static struct binary *module_binary(const struct kernel *kernel, const char *name, uint64_t start,
				    uint64_t size)
{
	const struct mapping *former = space_find(&kernel->former_modules, start);
	struct binary *binary;

	if (former && former->binary->start == start && former->binary->end == start + size &&
	    !strcmp(former->binary->path, name))
		return binary_get(former->binary);
	binary = binary_new(DB_IMAGE_MODULE, name);
	if (binary) {
		binary->start = start;
		binary->end = start + size;
		image_kernel_build_id(name, &binary->id);
	}
	return binary;
}

/* Since Linux 6.4 a module's size counts its data, which lies elsewhere. Adding them in order of
 * address lets each one end where the next begins.
 */
static void read_modules(struct kernel *kernel)
{
	AUTO_FCLOSE FILE *in = fopen("/proc/modules", "re");
	VEC(struct mapping) found = { 0 };
	AUTO_FREE char *line = NULL;
	char name[MODULE_NAME_SIZE];
	uint64_t start, size;
	size_t room;

	kernel->modules_read = true;
	kernel->former_modules = kernel->modules;
	kernel->modules = (struct space){ 0 };
	while (in && getline(&line, &room, in) > 0) {
		int fields =
			sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &size, &start);
		struct mapping mapping;

		if (fields != 3 || !start || !size)
			continue;
		mapping = (struct mapping){ .start = start,
					    .end = start + size,
					    .binary = module_binary(kernel, name, start, size) };
		if (!mapping.binary)
			continue;
		if (mapping.binary->references == 1)
			kernel->module_names_read = false;
		if (vec_push(&found, mapping))
			binary_put(mapping.binary);
	}
	vec_sort(&found, compare_starts);
	vec_for_each(mapping, &found) {
		if (mapping + 1 < found.items + found.count)
			mapping->end = MIN(mapping->end, mapping[1].start);
		space_add(&kernel->modules, *mapping);
	}
	vec_free(&found);
}

void kernel_end_round(struct kernel *kernel)
{
	space_clear(&kernel->former_modules);
	kernel->modules_read = false;
}

static bool module_symbol(struct kernel *kernel, const struct binary *module, uint64_t address,
			  struct kernel_symbol *symbol)
{
	if (!kernel->module_names_read) {
		kallsyms_free(kernel->module_names);
		kernel->module_names = kallsyms_load_modules();
		kernel->module_names_read = true;
	}
	return kernel->module_names &&
	       kallsyms_find(kernel->module_names, address, module->path, symbol);
}

static struct location locate_live(struct kernel *kernel, uint64_t address)
{
	const struct mapping *now, *before;
	struct kernel_symbol symbol;

	probe(kernel);
	if (!kernel->core)
		return (struct location){ .binary = kernel->image };
	if (address - kernel->text < kallsyms_core_size(kernel->core))
		return (struct location){ .binary = kernel->image,
					  .offset = address - kernel->text };

	if (!kernel->modules_read)
		read_modules(kernel);
	now = space_find(&kernel->modules, address);
	before = space_find(&kernel->former_modules, address);
	/* One module has replaced another, and which of them ran is not known. */
	if (before && (!now || now->binary != before->binary))
		return (struct location){ 0 };
	if (!now || !module_symbol(kernel, now->binary, address, &symbol))
		return (struct location){ .binary = kernel->generated };
	return (struct location){ .binary = now->binary, .offset = mapping_offset(now, address) };
}

/* Only POWER's chains mark where an interrupt came in. Elsewhere no call returns to a function's start. */
static bool is_interrupted_entry(const struct kernel *kernel, const struct location *location)
{
	return !arch_native()->frames.chains_have_link && location->binary == kernel->image &&
	       kernel->core && kallsyms_begins_at(kernel->core, location->offset);
}

struct location kernel_locate(struct kernel *kernel, uint64_t address, bool is_return)
{
	const struct mapping *mapping = kernel->live ? NULL : space_find(&kernel->modules, address);
	struct location location = { 0 };

	if (mapping)
		location = (struct location){ .binary = mapping->binary,
					      .offset = mapping_offset(mapping, address) };
	else if (kernel->live && (int64_t)address < 0)
		location = locate_live(kernel, address);
	if (is_return && location.offset && !is_interrupted_entry(kernel, &location))
		location.flags = DB_FRAME_RETURN;
	return location;
}

bool kernel_name(struct kernel *kernel, const struct location *location,
		 struct kernel_symbol *symbol)
{
	uint64_t offset =
		location->flags & DB_FRAME_RETURN ? location->offset - 1 : location->offset;
	const struct binary *module = location->binary;

	if (module == kernel->image) {
		probe(kernel);
		return kernel->core && kallsyms_find(kernel->core, offset, "", symbol);
	}
	if (!module->start || !module_symbol(kernel, module, module->start + offset, symbol))
		return false;
	symbol->size = MIN(symbol->size, module->end - symbol->start);
	symbol->start -= module->start;
	return true;
}

struct binary *kernel_image(struct kernel *kernel)
{
	return kernel->image;
}

bool kernel_is_hidden(const struct kernel *kernel)
{
	return kernel->live && kernel->probed && !kernel->core;
}

void kernel_free(struct kernel *kernel)
{
	if (!kernel)
		return;
	space_clear(&kernel->modules);
	space_clear(&kernel->former_modules);
	binary_put(kernel->image);
	binary_put(kernel->generated);
	kallsyms_free(kernel->core);
	kallsyms_free(kernel->module_names);
	free(kernel);
}
