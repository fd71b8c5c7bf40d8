/* Stores where samples were: images, the names that no file holds, frames and data. */
#include "libcollect/runtime/function.h"
#include "libcollect/store/keeper.h"
#include "libcollect/store/store.h"
#include "libcollect/task/kernel.h"
#include "libdb/writer.h"

static db_id add_image(struct store *store, struct binary *binary)
{
	struct db_image record = { .path = db_writer_string(store->writer, binary->path) };

	binary_describe(binary, store->config->cache_dir, &record);
	return record.path ? db_writer_add(store->writer, DB_IMAGE, &record) : 0;
}

db_id store_image(struct store *store, struct binary *binary)
{
	if (binary->stored_in != store->generation || !binary->stored) {
		binary->stored = add_image(store, binary);
		binary->stored_in = store->generation;
		binary->kept = false;
	}
	return binary->stored;
}

/* A program whose own code was never sampled needs no copy. */
static db_id store_sampled_image(struct store *store, struct binary *binary)
{
	db_id id = store_image(store, binary);

	if (id && !binary->kept && binary->is_proven && store->config->keeper)
		keeper_add(store->config->keeper, binary->image,
			   &(struct image_identity){ .id = binary->id, .digest = binary->digest },
			   binary->kind == DB_IMAGE_VDSO);
	binary->kept = true;
	return id;
}

void store_symbol(struct store *store, struct binary *binary, uint64_t offset, uint64_t size,
		  const char *name)
{
	struct db_symbol record = { .image = store_image(store, binary),
				    .name = db_writer_string(store->writer, name),
				    .offset = offset,
				    .size = size };

	if (record.image && record.name)
		db_writer_add(store->writer, DB_SYMBOL, &record);
}

void store_line(struct store *store, struct binary *binary, uint64_t offset, const char *file,
		uint32_t number)
{
	struct db_line record = { .file = db_writer_string(store->writer, file),
				  .number = number,
				  .image = store_image(store, binary),
				  .offset = offset };

	if (record.image && record.file)
		db_writer_add(store->writer, DB_LINE, &record);
}

/* Returns the location's DB_LINE, if it has one. */
static db_id store_function(struct store *store, const struct location *location)
{
	struct runtime_function *function = location->function;
	struct db_line line = { .number = location->line };

	if (function->stored_in != store->generation) {
		function->stored_in = store->generation;
		function->stored_file =
			function->file ? db_writer_string(store->writer, function->file) : 0;
		store_symbol(store, function->image, function->offset, 1, function->name);
	}
	line.file = function->stored_file;
	return line.file ? db_writer_add(store->writer, DB_LINE, &line) : 0;
}

static db_id store_frame(struct store *store, db_id caller, const struct location *location)
{
	struct db_frame record = { .caller = caller,
				   .offset = location->offset,
				   .flags = location->flags };
	struct binary *binary = location->binary;
	struct kernel_symbol symbol;
	db_id id;

	if (binary) {
		record.image = store_sampled_image(store, binary);
		if (!record.image)
			return 0;
	}
	if (location->function)
		record.line = store_function(store, location);
	id = db_writer_add(store->writer, DB_FRAME, &record);
	if (id <= store->newest_frame)
		return id;
	store->newest_frame = id;
	if (binary && (binary->kind == DB_IMAGE_KERNEL || binary->kind == DB_IMAGE_MODULE) &&
	    kernel_name(store->kernel, location, &symbol))
		store_symbol(store, binary, symbol.start, symbol.size, symbol.name);
	return id;
}

db_id store_stack(struct store *store, const struct location *locations, size_t count)
{
	db_id frame = 0;

	for (size_t i = count; i > 0; i--) {
		frame = store_frame(store, frame, &locations[i - 1]);
		if (!frame)
			return 0;
	}
	return frame;
}

/* False if its image or its function is not in the file yet. */
static bool describe_caller(const struct store *store, const struct location *location,
			    struct stored_caller *out)
{
	const struct runtime_function *function = location->function;
	const struct binary *binary = location->binary;

	if (!binary || binary->stored_in != store->generation || !binary->kept ||
	    (function && function->stored_in != store->generation))
		return false;
	out->offset = location->offset;
	out->flags = location->flags;
	out->line = location->line;
	out->image = binary->stored;
	out->file = function ? function->stored_file : 0;
	return true;
}

/* @last is what the last stack had at the same depth. */
static db_id store_caller(struct store *store, db_id caller, const struct location *location,
			  struct stored_caller *last)
{
	struct stored_caller new = { .caller = caller, .id = last->id };

	if (!describe_caller(store, location, &new))
		return store_frame(store, caller, location);
	if (!last->id || memcmp(&new, last, sizeof(new)) != 0) {
		new.id = store_frame(store, caller, location);
		*last = new;
	}
	return new.id;
}

db_id store_stack_of_cpu(struct store *store, uint32_t cpu, const struct location *locations,
			 size_t count)
{
	struct last_stack *last = &store->last_stacks[cpu % STORE_LAST_STACKS];
	db_id frame = 0;

	for (size_t depth = 0; depth + 1 < count; depth++) {
		if (depth == last->callers.count &&
		    vec_push(&last->callers, (struct stored_caller){ 0 }))
			return store_stack(store, locations, count);
		frame = store_caller(store, frame, &locations[count - 1 - depth],
				     &last->callers.items[depth]);
		if (!frame)
			return 0;
	}
	return store_frame(store, frame, locations);
}

void store_expect(struct store *store, const struct binary *binary, uint64_t offset)
{
	db_writer_expect(store->writer,
			 &(struct db_frame){ .image = binary->stored, .offset = offset });
}

db_id store_data(struct store *store, const struct location *location,
		 const struct record_sample *sample)
{
	struct db_data record = { .latency = sample->data_latency,
				  .offset = location->offset,
				  .source = sample->data_access };

	if (location->binary) {
		record.image = store_sampled_image(store, location->binary);
		if (!record.image)
			return 0;
	}
	return db_writer_add(store->writer, DB_DATA, &record);
}
