/* A recording's events, build IDs and facts: from a file's header, or from a pipe's records. */
#include <sys/stat.h>

#include "libcollect/perfdata/format.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define ZSTD_START "\x28\xb5\x2f\xfd"
#define PIPE_HEADER_SIZE 16
#define MAX_SECTION_BYTES (256 << 20)
/* Events x CPUs x threads. */
#define MAX_IDS (1 << 24)
#define BUILD_ID_ROOM 20
#define MISC_BUILD_ID_SIZE (1 << 15)
#define EVENT_UPDATE_NAME 2
#define MAX_COMMAND_BYTES 4096

struct section {
	uint64_t offset;
	uint64_t size;
};

struct file_start {
	char magic[8];
	uint64_t size;
	/* The pipe format has none of the rest. */
	uint64_t attr_size;
	struct section attrs;
	struct section data;
	struct section unused;
	uint64_t features[4];
};

struct build_id_entry {
	struct perf_event_header header;
	uint32_t pid;
	uint8_t bytes[BUILD_ID_ROOM];
	uint8_t size;
	uint8_t reserved[3];
};

/* Bytes being parsed. Reading past their end gives zeros, and is noticed afterwards. */
struct span {
	struct perf_file_header *header;
	const char *at;
	size_t left;
	int failure;
};

static struct span part_of(struct span *span, uint64_t size)
{
	struct span part = { .header = span->header, .at = span->at, .left = size };

	if (size > span->left) {
		span->failure = span->failure ?: -EBADMSG;
		part.left = span->left = 0;
	}
	span->at += part.left;
	span->left -= part.left;
	return part;
}

/* Copies what there is of @part to @to, and zeroes the rest. */
static void copy_out(struct span part, void *to, size_t size)
{
	memset(to, 0, size);
	memcpy(to, part.at, MIN(size, part.left));
}

static uint64_t number(struct span *span, size_t size)
{
	uint64_t value;

	copy_out(part_of(span, size), &value, sizeof(value));
	return value;
}

static const char *keep_text(struct span *span, const char *text, size_t limit)
{
	AUTO_FREE char *copy = strndup(text, limit);
	const char *kept = copy ? intern_string(&span->header->strings, copy) : NULL;

	if (!kept)
		span->failure = -ENOMEM;
	return kept && *kept ? kept : NULL;
}

/* NULL if it is empty. */
static const char *string(struct span *span)
{
	struct span text = part_of(span, number(span, sizeof(uint32_t)));

	return keep_text(span, text.at, text.left);
}

static int verdict(const struct span *span, struct error *err)
{
	if (span->failure == -ENOMEM)
		return error_nomem(err);
	return span->failure ? perf_file_damaged(err, "its header contradicts itself") : 0;
}

/* An ID that two files under one path would have to share proves neither. */
static void add_build_id(struct span *span, const char *path, const struct image_id *id)
{
	struct perf_file_header *header = span->header;
	uint32_t index;
	int added = vec_reserve(&header->ids, header->ids.count + 1);

	if (!added)
		added = intern_add(&header->id_paths, path, strlen(path), &index);
	if (added < 0)
		span->failure = added;
	else if (added)
		header->ids.items[header->ids.count++] = *id;
	else if (memcmp(&header->ids.items[index], id, sizeof(*id)) != 0)
		header->ids.items[index].size = 0;
}

static void read_build_ids(struct span *span)
{
	while (span->left && !span->failure) {
		struct image_id id = { .size = BUILD_ID_ROOM, .is_build_id = true };
		struct build_id_entry entry;
		const char *path;
		struct span name;
		int mode;

		copy_out(part_of(span, sizeof(entry)), &entry, sizeof(entry));
		name = part_of(span, entry.header.size - (uint64_t)sizeof(entry));
		path = keep_text(span, name.at, name.left);
		/* Before Linux 5.10 a shorter ID was padded with zeros. */
		if (entry.header.misc & MISC_BUILD_ID_SIZE)
			id.size = MIN(entry.size, BUILD_ID_ROOM);
		else
			while (id.size && !memcmp(entry.bytes + id.size - 4, "\0\0\0", 4))
				id.size -= 4;
		memcpy(id.bytes, entry.bytes, id.size);
		mode = entry.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
		if (!path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    mode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		/* Where perf found a vmlinux, it files the kernel's ID under that path. */
		if (mode == PERF_RECORD_MISC_KERNEL && *path == '/' && !strstr(path, ".ko"))
			path = PERF_FILE_KERNEL;
		add_build_id(span, path, &id);
	}
}

static void read_host(struct span *span)
{
	span->header->host = string(span);
}

static void read_release(struct span *span)
{
	span->header->release = string(span);
}

static void read_arch(struct span *span)
{
	span->header->arch = string(span);
}

static void read_cpu_model(struct span *span)
{
	span->header->cpu_model = string(span);
}

static void read_cpu_count(struct span *span)
{
	number(span, sizeof(uint32_t));
	span->header->cpu_count = number(span, sizeof(uint32_t));
}

static void read_command(struct span *span)
{
	char line[MAX_COMMAND_BYTES] = "";
	size_t used = 0;

	for (uint32_t words = number(span, sizeof(words));
	     words && !span->failure && used < sizeof(line); words--)
		used += snprintf(line + used, sizeof(line) - used, "%s%s", used ? " " : "",
				 string(span) ?: "''");
	span->header->command = keep_text(span, line, sizeof(line));
}

/* An event with no IDs is known by its position. */
static void read_event_names(struct span *span)
{
	struct perf_file_header *header = span->header;
	uint32_t count = number(span, sizeof(count)), attr_size = number(span, sizeof(attr_size));

	for (uint32_t i = 0; i < count && !span->failure; i++) {
		struct perf_file_event *event =
			i < header->events.count ? header->events.items[i] : NULL;
		struct span ids;
		uint64_t id_count;
		const char *name;

		part_of(span, attr_size);
		id_count = number(span, sizeof(uint32_t));
		name = string(span);
		ids = part_of(span, id_count * sizeof(uint64_t));
		if (id_count)
			event = map_get(&header->events_by_id, number(&ids, sizeof(uint64_t)));
		if (event)
			event->name = name;
	}
}

static void read_sample_times(struct span *span)
{
	number(span, sizeof(uint64_t));
	span->header->last_sample = number(span, sizeof(uint64_t));
}

static void read_wall_clock(struct span *span)
{
	uint64_t wall;

	number(span, sizeof(uint64_t)); /* the version, and which clock */
	wall = number(span, sizeof(wall));
	span->header->wall_clock_offset = wall - number(span, sizeof(uint64_t));
	span->header->has_wall_clock = true;
}

#define FEATURE_DIRECTORY 24

static void (*const features[])(struct span *span) = {
	[2] = read_build_ids,	[3] = read_host,	 [4] = read_release,
	[6] = read_arch,	[7] = read_cpu_count,	 [8] = read_cpu_model,
	[11] = read_command,	[12] = read_event_names, [21] = read_sample_times,
	[29] = read_wall_clock,
};

static int add_event(struct perf_file_header *header, struct span attr, struct span ids,
		     struct error *err)
{
	struct perf_file_event *event;

	if (header->events.count == PERF_FILE_MAX_EVENTS ||
	    header->events_by_id.count + ids.left / sizeof(uint64_t) > MAX_IDS)
		return error_set(err, E2BIG, "it has more than %d events or %d counters",
				 PERF_FILE_MAX_EVENTS, MAX_IDS);
	event = calloc(1, sizeof(*event));
	if (!event || vec_push(&header->events, event)) {
		free(event);
		return error_nomem(err);
	}
	copy_out(attr, &event->attr, sizeof(event->attr));
	event->index = PERF_FILE_UNDESCRIBED;
	while (ids.left >= sizeof(uint64_t))
		if (map_put(&header->events_by_id, number(&ids, sizeof(uint64_t)), event))
			return error_nomem(err);
	return 0;
}

static int take_attr_record(struct span *span, struct error *err)
{
	struct perf_event_attr start;
	struct span attr;
	int ret;

	copy_out(*span, &start, sizeof(start));
	attr = part_of(span, start.size ?: PERF_ATTR_SIZE_VER0);
	ret = verdict(span, err);
	if (ret)
		return ret;
	return add_event(span->header, attr, *span, err);
}

static void take_event_update(struct span *span)
{
	uint64_t what = number(span, sizeof(what));
	struct perf_file_event *event =
		map_get(&span->header->events_by_id, number(span, sizeof(uint64_t)));

	if (event && what == EVENT_UPDATE_NAME)
		event->name = keep_text(span, span->at, span->left);
}

int perf_file_header_update(struct perf_file_header *header, const struct perf_event_header *record,
			    struct error *err)
{
	struct span whole = { .header = header, .at = (const char *)record, .left = record->size };
	struct span body = whole;
	uint64_t feature;

	part_of(&body, sizeof(*record));
	switch (record->type) {
	case PERF_FILE_ATTR:
		return take_attr_record(&body, err);
	case PERF_FILE_BUILD_ID:
		read_build_ids(&whole);
		return verdict(&whole, err);
	case PERF_FILE_EVENT_UPDATE:
		take_event_update(&body);
		break;
	case PERF_FILE_FEATURE:
		feature = number(&body, sizeof(feature));
		if (feature < ARRAY_SIZE(features) && features[feature] && body.left)
			features[feature](&body);
		break;
	}
	return verdict(&body, err);
}

struct file {
	struct perf_file_header *header;
	FILE *in;
	uint64_t size;
};

static bool holds(const struct file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* The caller frees *@bytes, which @span then covers. */
static int load(const struct file *file, struct section section, char **bytes, struct span *span,
		struct error *err)
{
	if (!holds(file, section) || section.size > MAX_SECTION_BYTES)
		return perf_file_damaged(err, "a part of its header lies outside it");
	*bytes = malloc(section.size + 1);
	if (!*bytes)
		return error_nomem(err);
	if (fseeko(file->in, (off_t)section.offset, SEEK_SET) ||
	    fread(*bytes, 1, section.size, file->in) != section.size)
		return error_sys(err, "reading failed");
	*span = (struct span){ .header = file->header, .at = *bytes, .left = section.size };
	return 0;
}

static int read_events(const struct file *file, const struct file_start *start, struct error *err)
{
	AUTO_FREE char *bytes = NULL;
	struct span entries;
	int ret = load(file, start->attrs, &bytes, &entries, err);

	if (ret)
		return ret;
	if (start->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    entries.left % start->attr_size)
		return perf_file_damaged(err, "its table of events has a wrong size");
	while (entries.left && !ret) {
		struct span attr = part_of(&entries, start->attr_size - sizeof(struct section)),
			    ids;
		AUTO_FREE char *id_bytes = NULL;
		struct section section;

		copy_out(part_of(&entries, sizeof(section)), &section, sizeof(section));
		ret = load(file, section, &id_bytes, &ids, err);
		if (!ret)
			ret = add_event(file->header, attr, ids, err);
	}
	return ret;
}

static int read_feature(const struct file *file, struct section entry, unsigned int feature,
			struct error *err)
{
	AUTO_FREE char *entry_bytes = NULL, *bytes = NULL;
	struct section section;
	struct span span;
	int ret = load(file, entry, &entry_bytes, &span, err);

	if (ret)
		return ret;
	copy_out(span, &section, sizeof(section));
	ret = load(file, section, &bytes, &span, err);
	if (ret || !span.left)
		return ret;
	features[feature](&span);
	return verdict(&span, err);
}

/* After the data comes a table with the section of each feature that is present. */
static int read_features(const struct file *file, const struct file_start *start, struct error *err)
{
	struct section entry = { .offset = start->data.offset + start->data.size,
				 .size = sizeof(entry) };
	int ret = 0;

	for (unsigned int feature = 0; feature < ARRAY_SIZE(features) && !ret; feature++) {
		if (!(start->features[0] >> feature & 1))
			continue;
		if (features[feature])
			ret = read_feature(file, entry, feature, err);
		entry.offset += sizeof(entry);
	}
	if (ret != -EBADMSG)
		return ret;
	file->header->damage = "the facts and build IDs at its end cannot be read";
	return 0;
}

static int foreign(struct error *err, const char *what, const char *remedy)
{
	error_format(err, 0, "%s", what);
	error_remedy(err, "%s", remedy);
	return -EPROTO;
}

static int read_file_format(struct file *file, struct file_start *start, struct error *err)
{
	struct perf_file_header *header = file->header;
	int ret;

	if (start->size != sizeof(*start) ||
	    !fread(&start->attr_size, sizeof(*start) - PIPE_HEADER_SIZE, 1, file->in))
		return perf_file_damaged(err, "its header has a wrong size");
	if (fseeko(file->in, 0, SEEK_END))
		return foreign(err, "perf's file format cannot be read from a pipe",
			       "Save it to a file, or record with `perf record -o -`.");
	file->size = ftello(file->in);
	if (start->features[0] >> FEATURE_DIRECTORY & 1)
		return foreign(err, "its samples are in other files", "Record without --threads.");
	ret = read_events(file, start, err);
	if (ret)
		return ret;
	if (!start->data.size)
		header->damage = "perf did not finish writing it";
	else if (!holds(file, start->data))
		header->damage = "it is cut short";
	header->data_size = header->damage ? PERF_FILE_TO_END : start->data.size;
	if (!header->damage)
		ret = read_features(file, start, err);
	if (!ret && (start->data.offset > file->size ||
		     fseeko(file->in, (off_t)start->data.offset, SEEK_SET)))
		return perf_file_damaged(err, "its data lies outside it");
	return ret;
}

int perf_file_header_read(struct perf_file_header *header, FILE *in, struct error *err)
{
	struct file file = { .header = header, .in = in };
	struct file_start start = { 0 };
	struct stat status;

	if (!fread(&start, PIPE_HEADER_SIZE, 1, in) && ferror(in))
		return error_sys(err, "reading failed");
	if (!memcmp(start.magic, SWAPPED_MAGIC, sizeof(start.magic)))
		return foreign(err, "it was recorded on a big-endian machine",
			       "Only little-endian recordings can be imported.");
	if (!memcmp(start.magic, ZSTD_START, strlen(ZSTD_START)))
		return foreign(
			err, "it is compressed, but is no perf.data file or whole packed session",
			"Give a pack as a file, and copy it again if it was cut short. Decompress anything else first.");
	if (memcmp(start.magic, MAGIC, sizeof(start.magic)) != 0)
		return foreign(
			err, "it is not a perf.data file",
			"Give the output of `perf record` or a packed session; OProfile's sample files need --abi.");
	header->written = UINT64_MAX;
	if (!fstat(fileno(in), &status) && S_ISREG(status.st_mode))
		header->written = status.st_mtim.tv_sec * NS_PER_SEC + status.st_mtim.tv_nsec;
	header->data_size = PERF_FILE_TO_END;
	if (start.size == PIPE_HEADER_SIZE)
		return 0;
	return read_file_format(&file, &start, err);
}

void perf_file_header_free(struct perf_file_header *header)
{
	vec_for_each(event, &header->events)
		free(*event);
	vec_free(&header->events);
	map_free(&header->events_by_id);
	intern_free(&header->strings);
	intern_free(&header->id_paths);
	vec_free(&header->ids);
}
