/* Writes sessions in OProfile's format. */
#include <string.h>

#include "libdb/oprofile/format.h"
#include "libdb/session.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define FIRST_TABLE_SIZE 128
#define MAX_TABLE_SIZE (1U << 25)

/* The layout of libdb/oprofile/oprofile.h, in the words that OProfile's opimport reads. */
static const char abi[] =
	"sizeof_double 8\nsizeof_u64 8\nsizeof_u8 1\nsizeof_u32 4\nsizeof_int 4\n"
	"sizeof_unsigned_int 4\nsizeof_odb_key_t 8\nsizeof_odb_index_t 4\nsizeof_odb_value_t 4\n"
	"sizeof_odb_node_nr_t 4\nsizeof_odb_descr_t 32\nsizeof_odb_node_t 16\n"
	"sizeof_struct_opd_header 72\n"
	"offsetof_node_key 0\noffsetof_node_value 8\noffsetof_node_next 12\n"
	"offsetof_descr_size 0\noffsetof_descr_current_size 4\n"
	"offsetof_header_magic 0\noffsetof_header_version 4\noffsetof_header_cpu_type 8\n"
	"offsetof_header_ctr_event 12\noffsetof_header_ctr_um 16\noffsetof_header_ctr_count 20\n"
	"offsetof_header_is_kernel 24\noffsetof_header_cpu_speed 32\noffsetof_header_mtime 40\n"
	"offsetof_header_cg_to_is_kernel 48\noffsetof_header_anon_start 56\n"
	"offsetof_header_cg_to_anon_start 64\nlittle_endian 1\n";

struct file {
	struct db_oprofile_header header;
	struct db_oprofile_table table;
	struct db_oprofile_slot slots[];
};

static int write_file(const char *path, int flags, const void *data, size_t size, struct error *err)
{
	AUTO_CLOSE int fd = file_create(path, flags, 0666, err);
	int ret;

	if (fd < 0)
		return fd;
	ret = file_write_all(fd, data, size);
	if (ret)
		error_format(err, -ret, "cannot write %s", path);
	return ret;
}

int db_oprofile_create(const char *session_dir, struct error *err)
{
	AUTO_FREE char *current = text_format("%s/" DB_SAMPLES "/" DB_CURRENT, session_dir);
	AUTO_FREE char *abi_path = text_format("%s/abi", session_dir);
	int ret;

	if (!current || !abi_path)
		return error_nomem(err);
	if (!access(current, F_OK)) {
		error_format(err, 0, "%s already holds a session", session_dir);
		error_remedy(err, "Name a new folder.");
		return -EEXIST;
	}
	ret = file_make_dirs(current, 0777, err);
	if (ret)
		return ret;
	return write_file(abi_path, O_TRUNC, abi, strlen(abi), err);
}

static void add_slot(struct file *file, uint64_t key, uint32_t count)
{
	uint32_t *buckets = (uint32_t *)(file->slots + file->table.size);
	uint32_t folded = key ^ key >> 32;
	uint32_t *bucket = &buckets[(folded ^ folded >> 8) & (file->table.size - 1)];

	file->slots[file->table.used] =
		(struct db_oprofile_slot){ .key = key, .count = count, .next = *bucket };
	*bucket = file->table.used++;
}

static void fill_header(struct db_oprofile_header *header, const struct db_oprofile_name *name)
{
	memcpy(header->magic, DB_OPROFILE_MAGIC, sizeof(header->magic));
	header->version = DB_OPROFILE_VERSION;
	header->unit_mask = name->unit_mask;
	header->count = name->count;
	header->anon_start = name->code.start;
	header->callee_anon_start = name->callee.start;
}

static int write_named(const char *session_dir, const struct db_oprofile_name *name,
		       const struct file *file, size_t size, struct error *err)
{
	AUTO_FREE char *relative = db_oprofile_name_format(name);
	AUTO_FREE char *path = NULL;

	if (!relative)
		return error_nomem(err);
	path = text_format("%s/" DB_SAMPLES "/" DB_CURRENT "/%s", session_dir, relative);
	if (!path)
		return error_nomem(err);
	return write_file(path, O_EXCL, file, size, err);
}

int db_oprofile_write(const char *session_dir, const struct db_oprofile_name *name,
		      const struct db_oprofile_header *header,
		      const struct db_oprofile_entry *entries, size_t count, struct error *err)
{
	AUTO_FREE struct file *file = NULL;
	size_t slots = FIRST_TABLE_SIZE, size;
	uint64_t needed = 1;

	/* Readers add up repeated keys, so a count past 32 bits takes several slots. */
	for (size_t i = 0; i < count && needed <= MAX_TABLE_SIZE; i++)
		needed += entries[i].count / UINT32_MAX + 1;
	if (needed > MAX_TABLE_SIZE)
		return error_set(err, EFBIG, "%s has too many samples for OProfile's format",
				 name->code.name);
	while (slots < needed)
		slots *= 2;
	size = sizeof(*file) + slots * (sizeof(file->slots[0]) + sizeof(uint32_t));
	file = calloc(1, size);
	if (!file)
		return error_nomem(err);
	file->header = *header;
	fill_header(&file->header, name);
	file->table = (struct db_oprofile_table){ .size = slots, .used = 1 };
	for (size_t i = 0; i < count; i++)
		for (uint64_t left = entries[i].count; left; left -= MIN(left, UINT32_MAX))
			add_slot(file, entries[i].key, MIN(left, UINT32_MAX));
	return write_named(session_dir, name, file, size, err);
}
