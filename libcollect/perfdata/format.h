/* Within the perf.data reader. The layouts are described in the Linux sources, in
 * tools/perf/Documentation/perf.data-file-format.txt.
 */
#ifndef LIBCOLLECT_PERFDATA_FORMAT_H
#define LIBCOLLECT_PERFDATA_FORMAT_H

#include "libcollect/perfdata/perf_file.h"
#include "libcollect/pipeline.h"
#include "libutil/intern.h"
#include "libutil/map.h"

/* The records that perf adds to the kernel's. */
enum perf_file_record {
	PERF_FILE_ATTR = 64,
	PERF_FILE_TRACING_DATA = 66,
	PERF_FILE_BUILD_ID = 67,
	PERF_FILE_FINISHED_ROUND = 68,
	PERF_FILE_AUXTRACE = 71,
	PERF_FILE_EVENT_UPDATE = 78,
	PERF_FILE_FEATURE = 80,
	PERF_FILE_COMPRESSED = 81,
	PERF_FILE_COMPRESSED2 = 83,
};

#define PERF_FILE_TO_END UINT64_MAX
#define PERF_FILE_UNDESCRIBED RECORD_ANY_EVENT
#define PERF_FILE_KERNEL "[kernel.kallsyms]"

#define perf_file_damaged(err, what) error_set(err, EBADMSG, "it is damaged: %s", what)

struct perf_file_event {
	struct perf_event_attr attr;
	const char *name; /* as perf spells it, or NULL */
	uint32_t index; /* among the pipeline's events, or PERF_FILE_UNDESCRIBED */
};

/* Everything that a recording says about itself. Starts zeroed. */
struct perf_file_header {
	VEC(struct perf_file_event *) events;
	struct map events_by_id;
	struct intern strings; /* holds every string here */
	struct intern id_paths;
	VEC(struct image_id) ids; /* one for each of id_paths */
	const char *host;
	const char *release;
	const char *arch;
	const char *cpu_model;
	const char *command;
	uint32_t cpu_count;
	bool has_wall_clock;
	uint64_t wall_clock_offset; /* from a record's time to ns since 1970 */
	uint64_t written; /* the file's own time, in ns since 1970 */
	uint64_t last_sample; /* its time; 0 unless the header gives it */
	uint64_t data_size; /* or PERF_FILE_TO_END */
	const char *damage; /* what is wrong with the file, if its records can still be read */
};

/* header.c */
/* Leaves @in at the first record. */
int perf_file_header_read(struct perf_file_header *header, FILE *in, struct error *err);
/* Takes in one of the records that stand for the header in the pipe format; ignores others. */
int perf_file_header_update(struct perf_file_header *header, const struct perf_event_header *record,
			    struct error *err);
void perf_file_header_free(struct perf_file_header *header);

/* events.c */
/* The event that a record of the kernel's belongs to, or NULL. */
const struct perf_file_event *perf_file_event_of(const struct perf_file_header *header,
						 const struct perf_event_header *record);
/* Gives each event its index, and fills @config's events and stack depth. The caller frees the
 * array of events. 0 or -ENOMEM.
 */
int perf_file_describe_events(struct perf_file_header *header, struct pipeline_config *config);

/* The kernel's timer takes no shorter period, whatever perf asks for and then records. */
#define PERF_FILE_LEAST_CLOCK_NS 10000

static inline bool perf_file_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && attr->config <= PERF_COUNT_SW_TASK_CLOCK;
}

/* deferred.c */
#define PERF_FILE_CALLCHAIN_DEFERRED 22 /* a record of the kernel's */

/* Starts zeroed but for its first two fields. */
struct perf_file_deferred {
	record_fn emit;
	void *ctx;
	struct map threads;
	size_t bytes;
};

/* Marks @sample, which has no copy of a stack, as waiting for @cookie. It then points to @room. */
void perf_file_defer_sample(struct record_sample *sample, uint64_t cookie, uint64_t room[2]);
/* Like perf_decode(), for a PERF_FILE_CALLCHAIN_DEFERRED. Only the function below takes @record. */
int perf_file_decode_chain(const struct perf_event_attr *attr, const struct perf_event_header *raw,
			   struct record *record);
/* Takes all records in order of time, and emits them. A waiting sample goes when its chain comes. */
void perf_file_deferred_feed(struct perf_file_deferred *deferred, const struct record *record);
/* Emits those that still wait, as cut. */
void perf_file_deferred_flush(struct perf_file_deferred *deferred);

/* stream.c */
struct perf_file_stream;
/* NULL without memory. */
struct perf_file_stream *perf_file_stream_new(FILE *in, uint64_t size);
/* 1 and an aligned record that lasts until the next call; 0 at the end. */
int perf_file_stream_next(struct perf_file_stream *stream, const struct perf_event_header **record,
			  struct error *err);
/* Accepts NULL. */
void perf_file_stream_free(struct perf_file_stream *stream);

/* maps.c */
/* What the files of this host tell of a recorded one. */
struct perf_file_local {
	struct image_id id; /* of the file, if it may be the one that was mapped */
	uint64_t changed_at; /* in ns since 1970; UINT64_MAX if it is another file with that ID */
};

/* Starts zeroed but for its first two fields. */
struct perf_file_maps {
	const struct perf_file_header *header;
	bool trust_paths;
	bool is_this_boot;
	struct image_id own_vdso;
	/* If there is a later record than this, the binary was written after it was mapped. 0 for none. */
	uint64_t safe_until;
	char least_safe[PATH_MAX];
	struct intern local_files;
	VEC(struct perf_file_local) locals; /* by the index in local_files */
	char module[64];
};

/* Marks the RECORD_MAP @record if @raw, its source, is the kernel's. False if it is a guest's. */
bool perf_file_map_prepare(struct record *record, const struct perf_event_header *raw);
/* Gives a prepared map its identity and the form that the pipeline wants; false to drop it. */
bool perf_file_map_complete(struct perf_file_maps *maps, struct record *record);
void perf_file_maps_free(struct perf_file_maps *maps);

#endif
