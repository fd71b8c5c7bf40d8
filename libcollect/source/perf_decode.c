/* The layouts are those of linux/perf_event.h. Every read is checked against the record's end. */
#include "libcollect/source/perf_decode.h"

#include <string.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#define BUILD_ID_ROOM 20
#define DEFAULT_CHAIN_LIMIT 127
#define ID_FIELDS                                                                      \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct cursor {
	const char *at;
	const char *end;
	bool overran;
};

uint64_t perf_register_mask(void)
{
	const struct arch_register *registers = arch_native()->frames.registers;
	uint64_t mask = 0;

	for (int reg = 0; registers && reg < ARCH_REGISTERS; reg++)
		mask |= 1ULL << registers[reg].perf;
	return mask;
}

static bool is_from_pmu(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
	       attr->type != PERF_TYPE_BREAKPOINT;
}

/* The bit for the length of a vector, or 0. arm64's perf_reg_validate() takes it only on a CPU with
 * SVE and from Linux 5.19, and perf_try_init_event() only for a hardware event.
 */
static uint64_t granules_mask(const struct perf_event_attr *attr)
{
	uint8_t number = arch_native()->frames.granules.perf;
	struct perf_event_attr trial = {
		.size = sizeof(trial),
		.type = attr->type,
		.config = attr->config,
		.disabled = true,
		.sample_type = PERF_SAMPLE_REGS_USER,
		.sample_regs_user = 1ULL << number,
		.exclude_kernel = true,
	};
	AUTO_CLOSE int fd = -1;

	if (number && is_from_pmu(attr))
		fd = syscall(SYS_perf_event_open, &trial, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return fd >= 0 ? trial.sample_regs_user : 0;
}

/* Whether a precise sample would have RECORD_MIXED_REGISTERS. */
static bool can_mix_registers(const struct perf_event_attr *attr)
{
	return is_from_pmu(attr) && arch_native()->frames.mixes_registers;
}

void perf_attr_add_stack(struct perf_event_attr *attr, uint32_t bytes)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (!perf_register_mask())
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = perf_register_mask() | granules_mask(attr);
	attr->sample_stack_user = bytes;
}

/* NULL if the record is too short. */
static const void *take(struct cursor *cursor, uint64_t count, size_t size)
{
	const char *start = cursor->at;

	if (cursor->overran || count > UINT16_MAX || count * size > (size_t)(cursor->end - start)) {
		cursor->overran = true;
		return NULL;
	}
	cursor->at += count * size;
	return start;
}

static uint64_t take_number(struct cursor *cursor, size_t size)
{
	const void *bytes = take(cursor, 1, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

static uint64_t take_if(struct cursor *cursor, uint64_t present)
{
	return present ? take_number(cursor, sizeof(uint64_t)) : 0;
}

static uint64_t take64(struct cursor *cursor)
{
	return take_if(cursor, true);
}

static uint32_t take32(struct cursor *cursor)
{
	return take_number(cursor, sizeof(uint32_t));
}

static const char *take_string(struct cursor *cursor)
{
	if (!memchr(cursor->at, '\0', cursor->end - cursor->at))
		cursor->overran = true;
	return cursor->at;
}

static void take_task(struct cursor *cursor, struct record *record)
{
	record->pid = take32(cursor);
	record->tid = take32(cursor);
}

static void skip_counts(struct cursor *cursor, uint64_t format)
{
	uint64_t values = format & PERF_FORMAT_GROUP ? take64(cursor) : 1;
	size_t words = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	take_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	take(cursor, values, words * sizeof(uint64_t));
}

static void take_chains(struct cursor *cursor, const struct perf_event_attr *attr,
			struct perf_decoded *out)
{
	struct record_sample *sample = &out->record.sample;
	uint64_t count = take64(cursor);
	const uint64_t *chain = take(cursor, count, sizeof(*chain));
	unsigned int limit = attr->sample_max_stack ?: DEFAULT_CHAIN_LIMIT;

	for (size_t at = 0; chain && at < count;) {
		uint64_t context = chain[at++];
		size_t first = at;

		/* POWER repeats the context where a function was interrupted. */
		while (at < count &&
		       (chain[at] < (uint64_t)PERF_CONTEXT_MAX || chain[at] == context))
			at++;
		if (context == (uint64_t)PERF_CONTEXT_KERNEL) {
			sample->kernel_chain = chain + first;
			sample->kernel_depth = at - first;
		} else if (context == (uint64_t)PERF_CONTEXT_USER) {
			sample->user_chain = chain + first;
			sample->user_depth = at - first;
		} else if (context == PERF_DEFERRED_CONTEXT && first < count) {
			out->deferred_cookie = chain[first];
		}
	}
	if (attr->exclude_callchain_kernel && !attr->exclude_kernel)
		sample->flags |= RECORD_NO_KERNEL_CHAIN;
	if (sample->kernel_depth >= limit)
		sample->flags |= RECORD_KERNEL_CHAIN_CUT;
	if (sample->kernel_depth + sample->user_depth >= limit)
		sample->flags |= RECORD_USER_CHAIN_CUT;
}

static void skip_branches(struct cursor *cursor, const struct perf_event_attr *attr)
{
	const uint64_t with_counters = 1 << 19; /* PERF_SAMPLE_BRANCH_COUNTERS, from Linux 6.8 */
	uint64_t count = take64(cursor);

	take_if(cursor, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	take(cursor, count, sizeof(struct perf_branch_entry));
	if (attr->branch_sample_type & with_counters)
		take(cursor, count, sizeof(uint64_t));
}

/* @values are those of the registers in @mask. */
static uint64_t register_value(const char *values, uint64_t mask, uint8_t number)
{
	size_t position = __builtin_popcountll(mask & ((1ULL << number) - 1));
	uint64_t value;

	memcpy(&value, values + position * sizeof(value), sizeof(value));
	return value;
}

static void take_registers(struct cursor *cursor, uint64_t mask, struct perf_decoded *out)
{
	const struct arch_frames *frames = &arch_native()->frames;
	struct record_sample *sample = &out->record.sample;
	uint64_t abi = take64(cursor);
	const char *values = take(cursor, abi ? __builtin_popcountll(mask) : 0, sizeof(uint64_t));

	if (!values || !abi || !frames->registers || (~mask & perf_register_mask()))
		return;
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= RECORD_NARROW;
	for (int reg = 0; reg < ARCH_REGISTERS; reg++)
		out->registers.values[reg] =
			register_value(values, mask, frames->registers[reg].perf);
	sample->registers = &out->registers;
	if (frames->granules.perf && mask & 1ULL << frames->granules.perf)
		sample->vector_granules = register_value(values, mask, frames->granules.perf);
}

/* In user mode, perf_sample_regs_user() takes the registers that the PMU's driver passed. IBS alters
 * them even without precise_ip, and then says so: see perf_ibs_handle_irq().
 */
static uint16_t precision_flags(const struct perf_event_attr *attr, uint16_t misc, bool in_user)
{
	bool is_precise = attr->precise_ip || misc & PERF_RECORD_MISC_EXACT_IP;

	if (is_precise && in_user && can_mix_registers(attr))
		return RECORD_EARLIER_IP | RECORD_MIXED_REGISTERS;
	return is_from_pmu(attr) ? RECORD_EARLIER_IP : 0;
}

static void take_stack(struct cursor *cursor, struct record_sample *sample)
{
	uint64_t room = take64(cursor), filled;

	sample->stack = take(cursor, room, 1);
	filled = take_if(cursor, room);
	sample->stack_size = MIN(filled, room);
	if (room && !filled)
		sample->flags |= RECORD_STACK_ABSENT;
}

/* Passes over the fields between the data's source and the cgroup. */
static uint64_t take_cgroup(struct cursor *cursor, const struct perf_event_attr *attr)
{
	take_if(cursor, attr->sample_type & PERF_SAMPLE_TRANSACTION);
	if (take_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_INTR))
		take(cursor, __builtin_popcountll(attr->sample_regs_intr), sizeof(uint64_t));
	take_if(cursor, attr->sample_type & PERF_SAMPLE_PHYS_ADDR);
	return take64(cursor);
}

static enum record_mode mode_of(uint16_t misc)
{
	misc &= PERF_RECORD_MISC_CPUMODE_MASK;
	if (misc == PERF_RECORD_MISC_USER)
		return RECORD_USER;
	return misc == PERF_RECORD_MISC_KERNEL ? RECORD_KERNEL : RECORD_ELSEWHERE;
}

static void take_sample(struct cursor *cursor, const struct perf_event_attr *attr,
			struct perf_decoded *out)
{
	struct record_sample *sample = &out->record.sample;
	uint64_t type = attr->sample_type;

	take_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		take_task(cursor, &out->record);
	out->record.time = take_if(cursor, type & PERF_SAMPLE_TIME);
	sample->data_address = take_if(cursor, type & PERF_SAMPLE_ADDR);
	take_if(cursor, type & PERF_SAMPLE_ID);
	take_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	sample->cpu = type & PERF_SAMPLE_CPU ? (uint32_t)take64(cursor) : DB_ANY;
	sample->period = attr->freq ? 1 : attr->sample_period;
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = take64(cursor);
	if (type & PERF_SAMPLE_READ)
		skip_counts(cursor, attr->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		take_chains(cursor, attr, out);
	out->raw_size = type & PERF_SAMPLE_RAW ? take32(cursor) : 0;
	out->raw = take(cursor, out->raw_size, 1);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cursor, attr);
	if (type & PERF_SAMPLE_REGS_USER)
		take_registers(cursor, attr->sample_regs_user, out);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(cursor, sample);
	/* The low half of a WEIGHT_STRUCT is the latency too. */
	sample->data_latency = take_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_access = take_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	if (sample->data_address || sample->data_latency)
		sample->flags |= RECORD_HAS_DATA;
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = take_cgroup(cursor, attr);
}

static void take_file_identity(struct cursor *cursor, uint16_t misc, struct record_map *map)
{
	uint32_t major, minor;

	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size = take32(cursor);
		const void *bytes = take(cursor, 1, BUILD_ID_ROOM);

		map->id =
			(struct image_id){ .size = MIN(size, BUILD_ID_ROOM), .is_build_id = true };
		if (bytes)
			memcpy(map->id.bytes, bytes, map->id.size);
		return;
	}
	major = take32(cursor);
	minor = take32(cursor);
	map->device = makedev(major, minor);
	map->inode = take64(cursor);
	map->generation = take64(cursor);
}

static void take_map(struct cursor *cursor, uint32_t type, uint16_t misc, struct record *record)
{
	struct record_map *map = &record->map;

	take_task(cursor, record);
	map->start = take64(cursor);
	if (__builtin_add_overflow(map->start, take64(cursor), &map->end))
		map->end = UINT64_MAX;
	map->offset = take64(cursor);
	if (misc & PERF_RECORD_MISC_MMAP_DATA)
		map->flags |= RECORD_MAP_DATA;
	if (type == PERF_RECORD_MMAP2) {
		take_file_identity(cursor, misc, map);
		take64(cursor);
	}
	map->path = take_string(cursor);
}

/* Takes the task and the time from the fields that end any record but a sample, and leaves them out. */
static void cut_trailer(struct cursor *cursor, uint64_t type, struct record *record)
{
	size_t size = __builtin_popcountll(type & ID_FIELDS) * sizeof(uint64_t);
	struct cursor trailer = *cursor;

	if (size > (size_t)(cursor->end - cursor->at)) {
		cursor->overran = true;
		return;
	}
	trailer.at = cursor->end -= size;
	if (type & PERF_SAMPLE_TID)
		take_task(&trailer, record);
	record->time = take_if(&trailer, type & PERF_SAMPLE_TIME);
}

static void set_loss(struct record *record, enum db_loss cause, uint64_t count)
{
	record->type = RECORD_LOSS;
	record->count =
		(struct record_count){ .event = RECORD_ANY_EVENT, .what = cause, .count = count };
}

static bool take_other(struct cursor *cursor, uint32_t type, uint16_t misc, struct record *record)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->type = RECORD_MAP;
		take_map(cursor, type, misc, record);
		return true;
	case PERF_RECORD_COMM:
		record->type = misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_NAME;
		take_task(cursor, record);
		record->name = take_string(cursor);
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->type = type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->pid = take32(cursor);
		record->parent.pid = take32(cursor);
		record->tid = take32(cursor);
		record->parent.tid = take32(cursor);
		return true;
	case PERF_RECORD_CGROUP:
		record->type = RECORD_CGROUP;
		record->cgroup.id = take64(cursor);
		record->cgroup.path = take_string(cursor);
		return true;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->type = RECORD_SWITCH;
		if (misc & PERF_RECORD_MISC_SWITCH_OUT)
			record->turn = misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
					       RECORD_PREEMPTED :
					       RECORD_BLOCKED;
		return true;
	case PERF_RECORD_LOST:
		take64(cursor);
		set_loss(record, DB_LOSS_RING_FULL, take64(cursor));
		return true;
	case PERF_RECORD_LOST_SAMPLES:
		set_loss(record, DB_LOSS_HARDWARE, take64(cursor));
		return true;
	case PERF_RECORD_THROTTLE:
		set_loss(record, DB_LOSS_THROTTLED, 1);
		return true;
	default:
		return false;
	}
}

int perf_decode(const struct perf_event_attr *attr, const struct perf_event_header *header,
		struct perf_decoded *out)
{
	struct cursor cursor = { .at = (const char *)(header + 1),
				 .end = (const char *)header + header->size };

	if (header->size < sizeof(*header))
		return -EBADMSG;
	memset(&out->record, 0, sizeof(out->record));
	out->deferred_cookie = 0;
	if (header->type == PERF_RECORD_SAMPLE) {
		enum record_mode mode = mode_of(header->misc);

		out->record.sample.mode = mode;
		out->record.sample.flags = precision_flags(attr, header->misc, mode == RECORD_USER);
		take_sample(&cursor, attr, out);
	} else {
		if (attr->sample_id_all)
			cut_trailer(&cursor, attr->sample_type, &out->record);
		if (!take_other(&cursor, header->type, header->misc, &out->record))
			return 0;
	}
	return cursor.overran ? -EBADMSG : 1;
}
