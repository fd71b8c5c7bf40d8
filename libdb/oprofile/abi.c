/* Converts one of OProfile's sample files from another machine's layout to ours. Slots and buckets
 * keep their numbers, since the hash of a key does not depend on the layout.
 */
#include "libdb/oprofile/abi.h"

#include "libdb/oprofile/format.h"
#include "libutil/parse.h"

#define MAX_ABI_VALUE 4096
/* Version 0x12 has two fields for the Cell processor before its anonymous addresses. */
#define OLD_ANON_SHIFT 8

enum part {
	HEADER,
	TABLE,
	SLOT,
	PARTS
};

#define FIELD(of, name, type, member)                                                    \
	{                                                                                \
		.key = "offsetof_" name, .part = (of), .offset = offsetof(type, member), \
		.size = sizeof(((type *)0)->member)                                      \
	}
#define HEADER_FIELD(key, member) FIELD(HEADER, "header_" key, struct db_oprofile_header, member)

static const struct field {
	const char *key;
	enum part part;
	size_t offset;
	size_t size;
} fields[] = {
	HEADER_FIELD("version", version),
	HEADER_FIELD("cpu_type", cpu_type),
	HEADER_FIELD("ctr_event", event_code),
	HEADER_FIELD("ctr_um", unit_mask),
	HEADER_FIELD("ctr_count", count),
	HEADER_FIELD("is_kernel", is_kernel),
	HEADER_FIELD("cpu_speed", cpu_mhz),
	HEADER_FIELD("mtime", mtime),
	HEADER_FIELD("cg_to_is_kernel", callee_is_kernel),
	HEADER_FIELD("anon_start", anon_start),
	HEADER_FIELD("cg_to_anon_start", callee_anon_start),
	FIELD(TABLE, "descr_size", struct db_oprofile_table, size),
	FIELD(TABLE, "descr_current_size", struct db_oprofile_table, used),
	FIELD(SLOT, "node_key", struct db_oprofile_slot, key),
	FIELD(SLOT, "node_value", struct db_oprofile_slot, count),
	FIELD(SLOT, "node_next", struct db_oprofile_slot, next),
};

static const struct {
	const char *key;
	size_t size;
} parts[PARTS] = {
	[HEADER] = { .key = "sizeof_struct_opd_header", .size = sizeof(struct db_oprofile_header) },
	[TABLE] = { .key = "sizeof_odb_descr_t", .size = sizeof(struct db_oprofile_table) },
	[SLOT] = { .key = "sizeof_odb_node_t", .size = sizeof(struct db_oprofile_slot) },
};

struct db_oprofile_abi {
	uint64_t little_endian;
	uint64_t part_sizes[PARTS];
	uint64_t offsets[ARRAY_SIZE(fields)];
	uint64_t sizes[ARRAY_SIZE(fields)];
};

static int read_value(const char *text, const char *key, uint64_t *value, struct error *err)
{
	static const char blanks[] = " \t\r\n";
	size_t length = strlen(key);

	for (const char *at = strstr(text, key); at; at = strstr(at + length, key)) {
		const char *start = at + length + strspn(at + length, blanks);
		AUTO_FREE char *word = NULL;

		if (start == at + length)
			continue;
		word = strndup(start, strcspn(start, blanks));
		if (!word)
			return error_nomem(err);
		return parse_u64(word, 10, 0, MAX_ABI_VALUE, key, value, err);
	}
	return error_set(err, ENOENT, "it has no line for %s", key);
}

static int read_field(struct db_oprofile_abi *abi, const char *text, size_t i, struct error *err)
{
	const struct field *field = &fields[i];
	int ret = read_value(text, field->key, &abi->offsets[i], err);

	abi->sizes[i] = field->size;
	/* Early releases wrote a time_t. */
	if (!ret && !strcmp(field->key, "offsetof_header_mtime") && strstr(text, "sizeof_time_t"))
		ret = read_value(text, "sizeof_time_t", &abi->sizes[i], err);
	if (!ret && (abi->sizes[i] > field->size ||
		     abi->offsets[i] + abi->sizes[i] > abi->part_sizes[field->part]))
		return error_set(err, EINVAL, "its %s does not fit its %s", field->key,
				 parts[field->part].key);
	return ret;
}

int db_oprofile_abi_parse(struct db_oprofile_abi **out, const char *text, struct error *err)
{
	struct db_oprofile_abi abi;
	int ret = read_value(text, "little_endian", &abi.little_endian, err);

	for (enum part part = 0; part < PARTS && !ret; part++)
		ret = read_value(text, parts[part].key, &abi.part_sizes[part], err);
	for (size_t i = 0; i < ARRAY_SIZE(fields) && !ret; i++)
		ret = read_field(&abi, text, i, err);
	if (ret)
		return ret;
	*out = malloc(sizeof(abi));
	if (!*out)
		return error_nomem(err);
	**out = abi;
	return 0;
}

bool db_oprofile_abi_is_native(const struct db_oprofile_abi *abi)
{
	for (enum part part = 0; part < PARTS; part++)
		if (abi->part_sizes[part] != parts[part].size)
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (abi->offsets[i] != fields[i].offset || abi->sizes[i] != fields[i].size)
			return false;
	return abi->little_endian;
}

static void copy_number(const struct db_oprofile_abi *abi, char *to, const char *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = from[abi->little_endian ? i : size - 1 - i];
}

/* Fills the zeroed @to, and returns what follows @from. */
static const char *copy_part(const struct db_oprofile_abi *abi, enum part part, void *to,
			     const char *from)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].part == part)
			copy_number(abi, (char *)to + fields[i].offset, from + abi->offsets[i],
				    abi->sizes[i]);
	return from + abi->part_sizes[part];
}

static void put_header(char *to, const struct db_oprofile_header *header)
{
	size_t anon = offsetof(struct db_oprofile_header, anon_start);

	memcpy(to, header, anon);
	memcpy(to + anon + (header->version == DB_OPROFILE_OLD_VERSION ? OLD_ANON_SHIFT : 0),
	       (const char *)header + anon, sizeof(*header) - anon);
}

int db_oprofile_convert(const struct db_oprofile_abi *abi, const void *in, size_t in_size,
			void **out, size_t *out_size, struct error *err)
{
	struct db_oprofile_header header = { 0 };
	size_t lead = abi->part_sizes[HEADER] + abi->part_sizes[TABLE], header_size;
	struct db_oprofile_table table = { 0 };
	const char *from;
	char *to;

	memcpy(header.magic, DB_OPROFILE_MAGIC, sizeof(header.magic));
	if (in_size < lead || memcmp(in, header.magic, sizeof(header.magic)) != 0)
		return error_set(err, EPROTO, "it is not an OProfile sample file");
	from = copy_part(abi, HEADER, &header, in);
	from = copy_part(abi, TABLE, &table, from);
	if ((header.version != DB_OPROFILE_VERSION && header.version != DB_OPROFILE_OLD_VERSION) ||
	    table.used > table.size ||
	    in_size - lead != table.size * (abi->part_sizes[SLOT] + sizeof(uint32_t))) {
		error_format(err, 0, "it is damaged, or does not have the layout of that abi file");
		error_remedy(
			err,
			"Give the file abi from the session folder of the machine that wrote it.");
		return -EBADMSG;
	}
	header_size = header.version == DB_OPROFILE_VERSION ? sizeof(header) :
							      DB_OPROFILE_OLD_HEADER_SIZE;
	*out_size =
		header_size + sizeof(table) + table.size * (parts[SLOT].size + sizeof(uint32_t));
	to = calloc(1, *out_size);
	if (!to)
		return error_nomem(err);
	*out = to;
	put_header(to, &header);
	to = mempcpy(to + header_size, &table, sizeof(table));
	for (uint32_t i = 0; i < table.size; i++, to += parts[SLOT].size)
		from = copy_part(abi, SLOT, to, from);
	for (size_t i = 0; i < table.size; i++)
		copy_number(abi, to + i * sizeof(uint32_t), from + i * sizeof(uint32_t),
			    sizeof(uint32_t));
	return 0;
}
