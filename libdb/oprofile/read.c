/* Converts a session that OProfile wrote to a part in memory. Every file is untrusted. */
#include <limits.h>

#include "libdb/oprofile/format.h"
#include "libutil/file.h"
#include "libutil/intern.h"
#include "libutil/text.h"

#define MAX_FILE_SIZE (1UL << 30)
#define KALLSYMS "/proc/kallsyms"

struct reader {
	const char *session;
	unsigned int flags;
	struct db_writer *writer;
	char path[PATH_MAX]; /* of the entry that is being visited */
	int (*visit_file)(struct reader *reader, struct error *err);
	bool reads_arcs; /* in this pass over the files */
	bool has_threads;
	bool has_cpus;
	/* A file gives the time of its own code only, so that of a callee or an application comes
	 * from the files before it.
	 */
	struct intern timed_names;
	VEC(uint64_t) mtimes;
};

struct sample_file {
	struct db_oprofile_name name;
	struct db_oprofile_header header;
	const char *slots;
	uint32_t used;
};

static const char *cpu_name(uint32_t type)
{
	static const char *const names[] = {
		[4] = "CPU with timer interrupt",
		[32] = "Core 2",
		[35] = "AMD64 family10",
		[41] = "Intel Architectural Perfmon",
		[44] = "Intel Core/i7",
		[47] = "Intel Nehalem microarchitecture",
		[53] = "AMD64 family15h",
		[54] = "Intel Westmere microarchitecture",
		[57] = "Intel Sandy Bridge microarchitecture",
		[63] = "Intel Ivy Bridge microarchitecture",
		[67] = "Intel Haswell microarchitecture",
		[69] = "AMD64 generic",
		[71] = "ppc64 POWER8",
		[77] = "Intel Broadwell microarchitecture",
		[78] = "ARM Cortex-A57",
		[79] = "ARM Cortex-A53",
		[80] = "Intel Skylake microarchitecture",
		[85] = "ppc64 POWER9",
	};

	return type < ARRAY_SIZE(names) ? names[type] : NULL;
}

static int damaged(const struct reader *reader, const char *why, struct error *err)
{
	error_format(err, 0, "%s %s", reader->path, why);
	error_remedy(err, "--salvage reads the other files. If another kind of machine wrote it, "
			  "convert it with `opimport --abi`.");
	return -EBADMSG;
}

static int parse_file(const struct reader *reader, const char *data, size_t size,
		      struct sample_file *file, struct error *err)
{
	size_t at = sizeof(file->header);
	struct db_oprofile_table table;

	if (size < at || memcmp(data, DB_OPROFILE_MAGIC, sizeof(file->header.magic)))
		return damaged(reader, "is not an OProfile sample file", err);
	memcpy(&file->header, data, at);
	if (file->header.version == DB_OPROFILE_OLD_VERSION)
		at = DB_OPROFILE_OLD_HEADER_SIZE;
	else if (file->header.version != DB_OPROFILE_VERSION)
		return damaged(reader, "has an unknown version or byte order", err);
	if (size < at + sizeof(table))
		return damaged(reader, "is cut short", err);
	memcpy(&table, data + at, sizeof(table));
	at += sizeof(table);
	if (table.used > table.size ||
	    size - at !=
		    (uint64_t)table.size * (sizeof(struct db_oprofile_slot) + sizeof(uint32_t)))
		return damaged(reader, "does not have the size that its header gives", err);
	file->slots = data + at;
	file->used = table.used;
	return 0;
}

/* The time that is known for @name; if none is, @mtime becomes it. */
static uint64_t known_mtime(struct reader *reader, const char *name, uint64_t mtime)
{
	size_t size = strlen(name);
	uint32_t index;

	if (intern_find(&reader->timed_names, name, size, &index))
		return reader->mtimes.items[index];
	if (mtime && !vec_reserve(&reader->mtimes, reader->mtimes.count + 1) &&
	    intern_add(&reader->timed_names, name, size, &index) > 0)
		reader->mtimes.items[reader->mtimes.count++] = mtime;
	return mtime;
}

static enum db_image_kind image_kind(const struct db_oprofile_image *image, bool is_kernel)
{
	if (image->kind == DB_OPROFILE_ANON)
		return DB_IMAGE_ANON;
	if (image->kind == DB_OPROFILE_KERN)
		return strstr(image->name, "vmlinux") ? DB_IMAGE_KERNEL : DB_IMAGE_MODULE;
	if (!is_kernel)
		return DB_IMAGE_FILE;
	return text_ends_with(image->name, ".ko") ? DB_IMAGE_MODULE : DB_IMAGE_KERNEL;
}

static db_id add_image(struct reader *reader, const struct db_oprofile_image *image, bool is_kernel,
		       uint64_t mtime)
{
	const struct db_image record = {
		.path = db_writer_string(reader->writer, image->name),
		.kind = image_kind(image, is_kernel),
		.mtime = image->kind == DB_OPROFILE_ANON ? 0 : mtime,
		.start = image->start,
		.end = image->end,
		.pid = image->tgid,
	};

	/* The running kernel may not be the one that was sampled: only a vmlinux can name it. */
	if (!strcmp(image->name, KALLSYMS))
		db_writer_meta(reader->writer, DB_META_VMLINUX, "vmlinux");
	return db_writer_add(reader->writer, DB_IMAGE, &record);
}

static db_id add_context(struct reader *reader, const struct sample_file *file, db_id code)
{
	const struct db_oprofile_name *name = &file->name;
	const char *application = name->application.name;
	bool is_timer = !strcmp(name->event, DB_OPROFILE_TIMER);
	const struct db_event event = {
		.name = db_writer_string(reader->writer, name->event),
		.mask_description =
			name->unit_mask ? db_writer_string(reader->writer, "as recorded") : 0,
		.count = name->count,
		.unit_mask = name->unit_mask,
		.config = file->header.event_code,
		.flags = DB_EVENT_KERNEL | DB_EVENT_USER | (is_timer ? DB_EVENT_TIMER : 0),
	};
	struct db_thread thread = { .pid = name->tgid, .tid = name->tid, .application = code };
	struct db_context context = { .cpu = name->cpu, .slice = DB_ANY };

	if (strcmp(application, name->code.name))
		thread.application =
			add_image(reader, &name->application, !strcmp(application, KALLSYMS),
				  known_mtime(reader, application, 0));
	if (name->tgid != DB_ANY || name->tid != DB_ANY)
		reader->has_threads = true;
	if (name->cpu != DB_ANY)
		reader->has_cpus = true;
	context.event = db_writer_add(reader->writer, DB_EVENT, &event);
	context.thread = db_writer_add(reader->writer, DB_THREAD, &thread);
	return db_writer_add(reader->writer, DB_CONTEXT, &context);
}

static void add_machine(struct reader *reader, const struct db_oprofile_header *header)
{
	/* 0.9.9 numbered the CPUs in its own way. */
	bool is_numbered = header->version == DB_OPROFILE_VERSION;

	db_writer_meta(reader->writer, DB_META_CPU_MHZ, "%g", header->cpu_mhz);
	if (is_numbered)
		db_writer_meta(reader->writer, DB_META_CPU_TYPE, "%u", header->cpu_type);
	if (is_numbered && cpu_name(header->cpu_type))
		db_writer_meta(reader->writer, DB_META_CPU_MODEL, "%s", cpu_name(header->cpu_type));
}

/* A writer that fails remembers it, so its results are checked once, at the end. */
static void add_slots(struct reader *reader, const struct sample_file *file, db_id code,
		      db_id callee)
{
	db_id context = add_context(reader, file, code);

	for (uint32_t i = 1; i < file->used; i++) {
		struct db_frame frame = { .image = code };
		struct db_oprofile_slot slot;
		uint64_t weight;

		memcpy(&slot, file->slots + (size_t)i * sizeof(slot), sizeof(slot));
		frame.offset = slot.key;
		weight = (uint64_t)slot.count * file->name.count;
		if (callee) {
			frame.offset = slot.key >> 32;
			frame.flags = frame.offset ? DB_FRAME_RETURN : 0;
			frame = (struct db_frame){
				.caller = db_writer_add(reader->writer, DB_FRAME, &frame),
				.image = callee,
				.offset = (uint32_t)slot.key,
			};
		}
		db_writer_count(reader->writer, callee ? DB_ARC : DB_SAMPLE, context,
				db_writer_add(reader->writer, DB_FRAME, &frame), slot.count,
				callee ? 0 : weight);
	}
}

/* With DB_SALVAGE, makes the failure @ret a note of what it costs. */
static int salvage(struct reader *reader, int ret, const char *cost, const struct error *err)
{
	if (!ret || ret == -ENOMEM || !(reader->flags & DB_SALVAGE))
		return ret;
	db_writer_meta(reader->writer, DB_META_NOTE, "%s: %s", cost, err->text);
	return 0;
}

/* The object is TGID.jo, beside the folder of the mapping's samples. */
static int add_jit_symbols(struct reader *reader, const struct db_oprofile_image *code, db_id id,
			   struct error *err)
{
	const struct db_image range = { .start = code->start, .end = code->end };
	AUTO_FREE char *path =
		text_format("%.*s../%u.jo", (int)(basename(reader->path) - reader->path),
			    reader->path, code->tgid);
	int ret;

	if (!path)
		return error_nomem(err);
	ret = db_oprofile_add_jit_symbols(reader->writer, path, id, &range, err);
	return salvage(reader, ret, "JIT code has no names", err);
}

static int add_file(struct reader *reader, const struct sample_file *file, struct error *err)
{
	const struct db_oprofile_name *name = &file->name;
	uint64_t first_mtime = known_mtime(reader, name->code.name, file->header.mtime);
	db_id code, callee = 0;

	add_machine(reader, &file->header);
	code = add_image(reader, &name->code, file->header.is_kernel,
			 name->callee.kind ? first_mtime : file->header.mtime);
	if (name->callee.kind)
		callee = add_image(reader, &name->callee, file->header.callee_is_kernel,
				   known_mtime(reader, name->callee.name, 0));
	add_slots(reader, file, code, callee);
	if (name->code.kind == DB_OPROFILE_ANON && !callee)
		return add_jit_symbols(reader, &name->code, code, err);
	return 0;
}

static int read_file(struct reader *reader, struct error *err)
{
	AUTO_FREE char *relative = strdup(reader->path + strlen(reader->session) + 1);
	AUTO_FREE char *data = NULL;
	struct sample_file file;
	size_t size;
	int ret;

	if (!relative)
		return error_nomem(err);
	if (text_ends_with(relative, ".jo"))
		return 0;
	if (!db_oprofile_name_parse(&file.name, relative))
		return damaged(reader, "is not named as a sample file is", err);
	ret = file_read(AT_FDCWD, reader->path, MAX_FILE_SIZE, &data, &size, err);
	if (!ret)
		ret = parse_file(reader, data, size, &file, err);
	if (ret)
		return ret;
	return add_file(reader, &file, err);
}

static int visit_sample_file(struct reader *reader, struct error *err)
{
	bool holds_arcs = strstr(reader->path + strlen(reader->session), "/{cg}/");
	int ret;

	if (holds_arcs != reader->reads_arcs)
		return 0;
	ret = read_file(reader, err);
	return salvage(reader, ret, "left out", err);
}

static int visit_statistic(struct reader *reader, struct error *err)
{
	const char *name = basename(reader->path);
	AUTO_FREE char *text = NULL;
	enum db_loss cause = DB_LOSS_OTHER;
	uint64_t count;

	if (file_read(AT_FDCWD, reader->path, 64, &text, NULL, err))
		return 0;
	count = strtoull(text, NULL, 10);
	if (strstr(reader->path + strlen(reader->session), "/throttled/")) {
		cause = DB_LOSS_THROTTLED;
		count = MAX(count, 1);
	} else if (text_ends_with(name, "_overflow") || !strcmp(name, "lost_records_by_kernel")) {
		cause = DB_LOSS_RING_FULL;
	} else if (!strstr(name, "lost_") || strstr(name, "bt_")) {
		return 0;
	}
	if (count)
		db_writer_count(reader->writer, DB_LOSS, 0, cause, count, 0);
	return 0;
}

/* Visits the files at or beneath @name, in reader->path. Links to folders are not followed. */
static int walk(int dir, const char *name, void *ctx, struct error *err)
{
	struct reader *reader = ctx;
	size_t length = strlen(reader->path);
	struct stat status;
	int ret;

	if (length + strlen(name) + 2 > sizeof(reader->path))
		return error_set(err, ENAMETOOLONG, "%s holds too long a path", reader->session);
	stpcpy(stpcpy(reader->path + length, "/"), name);
	if (lstat(reader->path, &status))
		ret = errno == ENOENT ? 0 : error_sys(err, "cannot read %s", reader->path);
	else if (S_ISDIR(status.st_mode))
		ret = file_for_each(AT_FDCWD, reader->path, walk, reader, err);
	else
		ret = reader->visit_file(reader, err);
	reader->path[length] = '\0';
	return ret;
}

static int read_sample_files(struct reader *reader, bool reads_arcs, struct error *err)
{
	int ret;

	reader->visit_file = visit_sample_file;
	reader->reads_arcs = reads_arcs;
	ret = walk(AT_FDCWD, "{root}", reader, err);
	if (ret)
		return ret;
	return walk(AT_FDCWD, "{kern}", reader, err);
}

static int convert(struct reader *reader, struct error *err)
{
	int ret = read_sample_files(reader, false, err);

	if (!ret)
		ret = read_sample_files(reader, true, err);
	if (ret)
		return ret;
	reader->visit_file = visit_statistic;
	ret = walk(AT_FDCWD, "stats", reader, err);
	if (ret)
		return ret;
	db_writer_meta(reader->writer, DB_META_SOURCE, "oprofile");
	db_writer_meta(reader->writer, DB_META_SEPARATE, "library,kernel%s%s",
		       reader->has_threads ? ",thread" : "", reader->has_cpus ? ",cpu" : "");
	return db_writer_error(reader->writer, err);
}

int db_oprofile_read(struct db_part **out, int dir, const char *path, unsigned int flags,
		     struct error *err)
{
	struct reader reader = { .session = path, .flags = flags };
	int ret;

	*out = NULL;
	if (faccessat(dir, "{root}", F_OK, 0) && faccessat(dir, "{kern}", F_OK, 0))
		return 0;
	/* open() took it, so it fits. */
	stpcpy(reader.path, path);
	ret = db_writer_create_in_memory(&reader.writer, err);
	if (ret)
		return ret;
	ret = convert(&reader, err);
	intern_free(&reader.timed_names);
	vec_free(&reader.mtimes);
	if (!ret)
		return db_writer_to_part(reader.writer, path, out, err);
	db_writer_discard(reader.writer);
	return ret;
}
