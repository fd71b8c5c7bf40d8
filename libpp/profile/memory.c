/* The table of memory levels, and the naming of data. */
#include "libpp/profile/memory.h"

#include <inttypes.h>
#include <linux/perf_event.h>

#include "libpp/profile/names.h"
#include "libpp/profile/variables.h"
#include "libutil/text.h"

const char *pp_memory_level(uint64_t source)
{
	static const struct {
		uint64_t bits;
		const char *hit;
		const char *miss;
	} levels[] = {
		{ .bits = PERF_MEM_LVL_L1, .hit = "L1", .miss = "past L1" },
		{ .bits = PERF_MEM_LVL_LFB, .hit = "fill buffer", .miss = "past L1" },
		{ .bits = PERF_MEM_LVL_L2, .hit = "L2", .miss = "past L2" },
		{ .bits = PERF_MEM_LVL_L3, .hit = "L3", .miss = "past L3" },
		{ .bits = PERF_MEM_LVL_LOC_RAM, .hit = "RAM", .miss = "past RAM" },
		{ .bits = PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		  .hit = "remote RAM",
		  .miss = "past RAM" },
		{ .bits = PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2,
		  .hit = "remote cache",
		  .miss = "past L3" },
		{ .bits = PERF_MEM_LVL_IO, .hit = "I/O", .miss = "I/O" },
		{ .bits = PERF_MEM_LVL_UNC, .hit = "uncached", .miss = "uncached" },
	};
	/* Newer drivers give a number, and may leave the bits out. */
	static const struct {
		const char *local;
		const char *remote;
	} numbered[16] = {
		[PERF_MEM_LVLNUM_L1] = { .local = "L1", .remote = "remote cache" },
		[PERF_MEM_LVLNUM_L2] = { .local = "L2", .remote = "remote cache" },
		[PERF_MEM_LVLNUM_L3] = { .local = "L3", .remote = "remote cache" },
		[PERF_MEM_LVLNUM_L4] = { .local = "L4", .remote = "remote cache" },
		[PERF_MEM_LVLNUM_CXL] = { .local = "CXL", .remote = "remote CXL" },
		[PERF_MEM_LVLNUM_IO] = { .local = "I/O", .remote = "I/O" },
		[PERF_MEM_LVLNUM_ANY_CACHE] = { .local = "another core's cache",
						.remote = "remote cache" },
		[PERF_MEM_LVLNUM_LFB] = { .local = "fill buffer", .remote = "fill buffer" },
		[PERF_MEM_LVLNUM_RAM] = { .local = "RAM", .remote = "remote RAM" },
		[PERF_MEM_LVLNUM_PMEM] = { .local = "persistent memory",
					   .remote = "remote persistent memory" },
	};
	const union perf_mem_data_src fields = { .val = source };
	unsigned int number = fields.mem_lvl_num;
	bool missed =
		(fields.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) == PERF_MEM_LVL_MISS;

	if (!missed && numbered[number].local)
		return fields.mem_remote ? numbered[number].remote : numbered[number].local;
	for (size_t i = 0; i < ARRAY_SIZE(levels); i++)
		if (fields.mem_lvl & levels[i].bits)
			return missed ? levels[i].miss : levels[i].hit;
	return NULL;
}

/* Link-time in a binary; otherwise as its process saw it. */
static uint64_t data_address(const struct pp_location *data)
{
	return data->image->record.start + data->address;
}

const char *pp_data_mapping(const struct pp_location *data)
{
	return data->image->record.kind == DB_IMAGE_ANON ? "anon" : data->image->short_name;
}

const char *pp_data_title(const struct pp_profile *profile, const struct pp_location *data)
{
	const char *suffix = pp_variable_suffix(profile, data->symbol);

	if (!*suffix)
		return data->symbol->name;
	return pp_format(profile, "%s%s", data->symbol->name, suffix);
}

const char *pp_data_name(const struct pp_profile *profile, const struct pp_location *data)
{
	const struct pp_symbol *symbol = data->symbol;

	if (!symbol->is_named)
		return pp_format(profile, "%s 0x%" PRIx64, pp_data_mapping(data),
				 data_address(data));
	if (data->address == symbol->address)
		return pp_data_title(profile, data);
	return pp_format(profile, "%s+0x%" PRIx64 "%s", symbol->name,
			 data->address - symbol->address, pp_variable_suffix(profile, symbol));
}

const char *pp_cache_line_name(const struct pp_profile *profile, const struct pp_location *data)
{
	uint64_t size = text_starts_with(profile->machine.arch, "ppc") ? 128 : 64;
	uint64_t address = data_address(data) / size * size;

	if (data->image->record.kind == DB_IMAGE_FILE)
		return pp_format(profile, "%s:0x%" PRIx64, data->image->short_name, address);
	return pp_format(profile, "0x%" PRIx64, address);
}
