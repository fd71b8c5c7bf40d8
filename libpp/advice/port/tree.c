/* The memory and names of a tree, and what is at a line. */
#include "libpp/advice/port/tree.h"

#include <stdarg.h>

#include "libpp/advice/port/idioms.h"

void port_tree_free(struct port_tree *tree)
{
	vec_for_each(file, &tree->files) {
		vec_free(&(*file)->branches);
		vec_free(&(*file)->functions);
		vec_free(&(*file)->marks);
		vec_free(&(*file)->expansions);
		vec_free(&(*file)->includers);
	}
	map_for_each(slot, &tree->twins)
		vec_free(&((struct port_twins *)slot->value)->files);
	vec_for_each(block, &tree->blocks)
		free(*block);
	vec_free(&tree->blocks);
	vec_free(&tree->files);
	vec_free(&tree->names);
	intern_free(&tree->strings);
	intern_free(&tree->words);
	map_free(&tree->by_path);
	map_free(&tree->by_base_name);
	map_free(&tree->twins);
	map_free(&tree->listed_folders);
}

void *port_tree_allocate(struct port_tree *tree, size_t size)
{
	void *block = must(calloc(1, size));

	must_push(&tree->blocks, block);
	return block;
}

const char *port_format(struct port_tree *tree, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list args;

	va_start(args, format);
	must(vasprintf(&text, format, args));
	va_end(args);
	return must(intern_string(&tree->strings, text));
}

struct port_name *port_name_of(struct port_tree *tree, const char *text, size_t length)
{
	struct port_name *name;
	uint32_t index;

	if (!must(intern_add(&tree->words, text, length, &index)))
		return tree->names.items[index];
	name = port_tree_allocate(tree, sizeof(*name) + length + 1);
	name->text = memcpy(name + 1, text, length);
	name->intrinsic = port_intrinsic_builds(name->text);
	name->vector_type = port_vector_type_builds(name->text);
	must_push(&tree->names, name);
	return name;
}

struct port_twins *port_twins_of(struct port_tree *tree, const char *key)
{
	struct port_twins *twins = map_get(&tree->twins, (uintptr_t)key);

	if (!twins) {
		twins = port_new(tree, struct port_twins);
		must(map_put(&tree->twins, (uintptr_t)key, twins));
	}
	return twins;
}

struct port_twins *port_function_twins(struct port_tree *tree, const struct port_function *function,
				       bool in_any_file)
{
	size_t length = strlen(function->name->text);
	AUTO_FREE char *stem = must_allocate(char, 2 * length + 1);
	const void *scope = in_any_file ? NULL : function->file;

	port_words_read(function->name->text, length, stem);
	return port_twins_of(tree, port_format(tree, "%p %s", scope, stem));
}

typedef uint32_t line_fn(const struct port_file *file, size_t index);

static size_t count_up_to(struct port_place place, size_t count, line_fn *line_of)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (line_of(place.file, middle) <= place.line)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static uint32_t line_of_branch(const struct port_file *file, size_t index)
{
	return file->branches.items[index]->first;
}

static uint32_t line_of_function(const struct port_file *file, size_t index)
{
	return file->functions.items[index]->first;
}

static uint32_t line_of_mark(const struct port_file *file, size_t index)
{
	return file->marks.items[index].line;
}

static uint32_t line_of_expansion(const struct port_file *file, size_t index)
{
	return file->expansions.items[index].line;
}

struct port_branch *port_branch_at(struct port_place place)
{
	size_t count = count_up_to(place, place.file->branches.count, line_of_branch);
	struct port_branch *branch = place.file->branches.items[count - 1];

	while (branch->parent && branch->last < place.line)
		branch = branch->parent;
	return branch;
}

struct port_function *port_function_at(struct port_place place)
{
	size_t count = count_up_to(place, place.file->functions.count, line_of_function);
	struct port_function *function = count ? place.file->functions.items[count - 1] : NULL;

	return function && place.line <= function->last ? function : NULL;
}

size_t port_marks_up_to(struct port_place place)
{
	return count_up_to(place, place.file->marks.count, line_of_mark);
}

size_t port_expansions_up_to(struct port_place place)
{
	return count_up_to(place, place.file->expansions.count, line_of_expansion);
}
