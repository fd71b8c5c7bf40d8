/* Reads /proc/PID/{maps,exe,task}. */
#include "libcollect/source/snapshot.h"

#include <limits.h>

#include "libcollect/machine.h"
#include "libcollect/source/marker_rings.h"
#include "libcollect/task/mapped_file.h"
#include "libcollect/task/markers.h"
#include "libcollect/task/moved_text.h"
#include "libutil/file.h"
#include "libutil/intern.h"
#include "libutil/proc.h"

static FILE *open_task_file(uint32_t pid, uint32_t tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", pid, tid, name);
	return fopen(path, "re");
}

static void emit_name(struct record record, record_fn emit, void *ctx)
{
	AUTO_FCLOSE FILE *in = open_task_file(record.pid, record.tid, "comm");
	char name[64];
	size_t length = in ? fread(name, 1, sizeof(name), in) : 0;

	if (!length)
		return;
	name[length - 1] = '\0';
	record.type = RECORD_NAME;
	record.name = name;
	emit(ctx, &record);
}

typedef VEC(struct record_map) map_list;

/* The paths belong to @paths. Without memory, the list is cut short. */
static void read_maps(FILE *in, const char *program, struct intern *paths, map_list *maps)
{
	AUTO_FREE char *line = NULL;
	size_t room;

	while (getline(&line, &room, in) > 0) {
		struct record_map map = { 0 };

		/* A marker's page tells neither which thread made the call, nor when. */
		if (!mapped_line_parse(line, &map) || markers_is_one(map.path))
			continue;
		if (*program && !strcmp(map.path, program))
			map.flags |= RECORD_MAP_PROGRAM;
		map.path = intern_string(paths, map.path);
		if (!map.path || vec_push(maps, map))
			return;
	}
}

/* False if this thread shows no mappings: it has exited, or belongs to the kernel. */
static bool emit_maps(FILE *in, struct record record, uint32_t tid, bool with_data, record_fn emit,
		      void *ctx)
{
	char link[64], program[PATH_MAX + 16];
	struct intern paths = { 0 };
	map_list maps = { 0 };
	ssize_t length;
	bool any;

	snprintf(link, sizeof(link), "/proc/%u/task/%u/exe", record.pid, tid);
	length = readlink(link, program, sizeof(program) - 1);
	program[MAX(length, 0)] = '\0';
	record.type = RECORD_MAP;
	record.tid = tid;
	read_maps(in, program, &paths, &maps);
	moved_text_restore(&record, maps.items, maps.count);
	vec_for_each(map, &maps) {
		record.map = *map;
		if (markers_is_ring(map->path))
			marker_rings_offer(&record, emit, ctx);
		if (with_data || !(map->flags & RECORD_MAP_DATA))
			emit(ctx, &record);
	}
	any = maps.count;
	vec_free(&maps);
	intern_free(&paths);
	return any;
}

void snapshot_process(uint32_t pid, bool with_data, record_fn emit, void *ctx)
{
	struct record record = {
		.time = machine_clock(), .pid = pid, .tid = pid, .type = RECORD_SNAPSHOT
	};
	struct id_list tids = { 0 };
	struct error ignored;

	proc_list_threads(pid, &tids, &ignored);
	vec_for_each(tid, &tids) {
		AUTO_FCLOSE FILE *in = open_task_file(pid, *tid, "maps");

		if (!in)
			continue;
		emit(ctx, &record);
		if (emit_maps(in, record, *tid, with_data, emit, ctx))
			break;
	}
	vec_for_each(tid, &tids) {
		record.tid = *tid;
		emit_name(record, emit, ctx);
	}
	vec_free(&tids);
}
