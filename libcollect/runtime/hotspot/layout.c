/* Reads gHotSpotVMStructs and gHotSpotVMTypes, which HotSpot's vmStructs.cpp defines. */
#include "libcollect/runtime/hotspot/layout.h"

#include <errno.h>
#include <string.h>

#define MOST_ENTRIES 8192
#define NAME_SIZE 128
/* No class that is read here comes near it. */
#define MOST_CLASS_BYTES 4096

const char *const hotspot_export_names[HS_EXPORT_END] = {
	[HS_MEMBERS] = "gHotSpotVMStructs",
	[HS_MEMBER_STRIDE] = "gHotSpotVMStructEntryArrayStride",
	[HS_MEMBER_CLASS_AT] = "gHotSpotVMStructEntryTypeNameOffset",
	[HS_MEMBER_NAME_AT] = "gHotSpotVMStructEntryFieldNameOffset",
	[HS_MEMBER_TYPE_AT] = "gHotSpotVMStructEntryTypeStringOffset",
	[HS_MEMBER_IS_STATIC_AT] = "gHotSpotVMStructEntryIsStaticOffset",
	[HS_MEMBER_OFFSET_AT] = "gHotSpotVMStructEntryOffsetOffset",
	[HS_MEMBER_ADDRESS_AT] = "gHotSpotVMStructEntryAddressOffset",
	[HS_TYPES] = "gHotSpotVMTypes",
	[HS_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
	[HS_TYPE_NAME_AT] = "gHotSpotVMTypeEntryTypeNameOffset",
	[HS_TYPE_SIZE_AT] = "gHotSpotVMTypeEntrySizeOffset",
};

enum need {
	REQUIRED,
	OPTIONAL,
	/* Required if a blob's header gives its parts in that way. */
	WITH_ADDRESSES,
	WITH_OFFSETS,
};

static const struct wanted {
	const char *name;
	const char *other_name; /* in other versions */
	enum need need;
} wanted[HS_FACT_END] = {
	[HS_MAJOR_VERSION] = { .name = "Abstract_VM_Version::_vm_major_version" },
	[HS_CALL_STUB_RETURN] = { .name = "StubRoutines::_call_stub_return_address" },
	[HS_FLAGS] = { .name = "JVMFlag::flags", .need = OPTIONAL },
	[HS_FLAG_COUNT] = { .name = "JVMFlag::numFlags", .need = OPTIONAL },
	[HS_FLAG_BYTES] = { .name = "JVMFlag", .need = OPTIONAL },
	[HS_FLAG_NAME] = { .name = "JVMFlag::_name", .need = OPTIONAL },
	[HS_FLAG_VALUE] = { .name = "JVMFlag::_addr", .need = OPTIONAL },
	[HS_COUNTERS] = { .name = "PerfMemory::_prologue", .need = OPTIONAL },
	[HS_COUNTERS_COUNT] = { .name = "PerfDataPrologue::num_entries", .need = OPTIONAL },
	[HS_COUNTERS_FIRST_OFFSET] = { .name = "PerfDataPrologue::entry_offset", .need = OPTIONAL },
	[HS_COUNTER_LENGTH] = { .name = "PerfDataEntry::entry_length", .need = OPTIONAL },
	[HS_COUNTER_NAME_OFFSET] = { .name = "PerfDataEntry::name_offset", .need = OPTIONAL },
	[HS_COUNTER_DATA_OFFSET] = { .name = "PerfDataEntry::data_offset", .need = OPTIONAL },
	[HS_HEAPS] = { .name = "CodeCache::_heaps" },
	[HS_ARRAY_LENGTH] = { .name = "GrowableArrayBase::_len",
			      .other_name = "GenericGrowableArray::_len" },
	[HS_ARRAY_ITEMS] = { .name = "GrowableArray<int>::_data" },
	[HS_HEAP_MEMORY] = { .name = "CodeHeap::_memory" },
	[HS_HEAP_SEGMENT_MAP] = { .name = "CodeHeap::_segmap" },
	[HS_HEAP_SEGMENT_SHIFT] = { .name = "CodeHeap::_log2_segment_size" },
	[HS_SPACE_START] = { .name = "VirtualSpace::_low_boundary" },
	[HS_SPACE_END] = { .name = "VirtualSpace::_high_boundary" },
	[HS_BLOCK_BYTES] = { .name = "HeapBlock" },
	[HS_BLOCK_IS_USED] = { .name = "HeapBlock::Header::_used" },
	[HS_BLOB_NAME] = { .name = "CodeBlob::_name" },
	[HS_BLOB_SIZE] = { .name = "CodeBlob::_size" },
	[HS_BLOB_FRAME_WORDS] = { .name = "CodeBlob::_frame_size" },
	[HS_BLOB_DATA_OFFSET] = { .name = "CodeBlob::_data_offset" },
	[HS_NMETHOD_METHOD] = { .name = "nmethod::_method",
				.other_name = "CompiledMethod::_method" },
	[HS_NMETHOD_COMPILE_ID] = { .name = "nmethod::_compile_id" },
	[HS_NMETHOD_ENTRY_BCI] = { .name = "nmethod::_entry_bci" },
	[HS_NMETHOD_OSR_ENTRY] = { .name = "nmethod::_osr_entry_point" },
	[HS_NMETHOD_STUB_OFFSET] = { .name = "nmethod::_stub_offset" },
	[HS_NMETHOD_ORIGINAL_PC_OFFSET] = { .name = "nmethod::_orig_pc_offset" },
	[HS_NMETHOD_PCS_OFFSET] = { .name = "nmethod::_scopes_pcs_offset" },
	[HS_NMETHOD_METADATA_OFFSET] = { .name = "nmethod::_metadata_offset", .need = OPTIONAL },
	[HS_PC_BYTES] = { .name = "PcDesc" },
	[HS_PC_OFFSET] = { .name = "PcDesc::_pc_offset" },
	[HS_PC_SCOPE] = { .name = "PcDesc::_scope_decode_offset" },
	[HS_BLOB_CODE] = { .name = "CodeBlob::_code_begin", .need = WITH_ADDRESSES },
	[HS_NMETHOD_ENTRY] = { .name = "nmethod::_verified_entry_point", .need = WITH_ADDRESSES },
	[HS_NMETHOD_SCOPES] = { .name = "CompiledMethod::_scopes_data_begin",
				.need = WITH_ADDRESSES },
	[HS_NMETHOD_DEPENDENCIES_OFFSET] = { .name = "nmethod::_dependencies_offset",
					     .need = WITH_ADDRESSES },
	[HS_NMETHOD_DEOPT] = { .name = "CompiledMethod::_deopt_handler_begin",
			       .need = WITH_ADDRESSES },
	[HS_NMETHOD_HANDLE_DEOPT] = { .name = "CompiledMethod::_deopt_mh_handler_begin",
				      .need = OPTIONAL },
	[HS_BLOB_CODE_OFFSET] = { .name = "CodeBlob::_code_offset", .need = WITH_OFFSETS },
	[HS_NMETHOD_ENTRY_OFFSET] = { .name = "nmethod::_verified_entry_offset",
				      .need = WITH_OFFSETS },
	[HS_NMETHOD_IMMUTABLE_DATA] = { .name = "nmethod::_immutable_data", .need = WITH_OFFSETS },
	[HS_NMETHOD_SCOPES_OFFSET] = { .name = "nmethod::_scopes_data_offset",
				       .need = WITH_OFFSETS },
	[HS_NMETHOD_DEOPT_OFFSET] = { .name = "nmethod::_deopt_handler_offset",
				      .other_name = "nmethod::_deopt_handler_entry_offset",
				      .need = WITH_OFFSETS },
	[HS_NMETHOD_HANDLE_DEOPT_OFFSET] = { .name = "nmethod::_deopt_mh_handler_offset",
					     .need = OPTIONAL },
	[HS_BLOB_MUTABLE_DATA] = { .name = "CodeBlob::_mutable_data", .need = OPTIONAL },
	[HS_BLOB_RELOCATION_SIZE] = { .name = "CodeBlob::_relocation_size", .need = OPTIONAL },
	[HS_METHOD_CONST] = { .name = "Method::_constMethod" },
	[HS_CONST_BYTES] = { .name = "ConstMethod" },
	[HS_CONST_POOL] = { .name = "ConstMethod::_constants" },
	[HS_CONST_WORDS] = { .name = "ConstMethod::_constMethod_size" },
	[HS_CONST_FLAGS] = { .name = "ConstMethod::_flags._flags",
			     .other_name = "ConstMethod::_flags" },
	[HS_CONST_CODE_SIZE] = { .name = "ConstMethod::_code_size" },
	[HS_CONST_NAME] = { .name = "ConstMethod::_name_index" },
	[HS_CONST_SIGNATURE] = { .name = "ConstMethod::_signature_index" },
	[HS_POOL_BYTES] = { .name = "ConstantPool" },
	[HS_POOL_CLASS] = { .name = "ConstantPool::_pool_holder" },
	[HS_POOL_SOURCE] = { .name = "ConstantPool::_source_file_name_index", .need = OPTIONAL },
	[HS_CLASS_SOURCE] = { .name = "InstanceKlass::_source_file_name_index", .need = OPTIONAL },
	[HS_CLASS_NAME] = { .name = "Klass::_name" },
	[HS_SYMBOL_LENGTH] = { .name = "Symbol::_length" },
	[HS_SYMBOL_TEXT] = { .name = "Symbol::_body" },
	[HS_INTERPRETER] = { .name = "AbstractInterpreter::_code" },
	[HS_QUEUE_BUFFER] = { .name = "StubQueue::_stub_buffer" },
	[HS_QUEUE_END] = { .name = "StubQueue::_queue_end" },
	[HS_CODELET_SIZE] = { .name = "InterpreterCodelet::_size" },
	[HS_CODELET_DESCRIPTION] = { .name = "InterpreterCodelet::_description" },
};

/* Every other type that is read is an address or a size_t. */
static const struct {
	const char *type;
	uint8_t width;
} widths[] = {
	{ .type = "bool", .width = 1 },	    { .type = "u2", .width = 2 },
	{ .type = "uint16_t", .width = 2 }, { .type = "unsigned short", .width = 2 },
	{ .type = "int", .width = 4 },	    { .type = "u4", .width = 4 },
	{ .type = "uint", .width = 4 },	    { .type = "uint32_t", .width = 4 },
	{ .type = "jint", .width = 4 },
};

struct reader {
	struct hotspot_layout *layout;
	struct hotspot_pages *pages;
	uint64_t exports[HS_EXPORT_END]; /* their values */
};

static uint64_t read_column(struct reader *reader, uint64_t entry, enum hotspot_export column,
			    size_t size)
{
	return hotspot_read_number(reader->pages, entry + reader->exports[column], size);
}

static bool read_text(struct reader *reader, uint64_t entry, enum hotspot_export column,
		      char text[NAME_SIZE])
{
	uint64_t address = read_column(reader, entry, column, sizeof(uint64_t));

	return hotspot_read_string(reader->pages, address, text, NAME_SIZE);
}

static enum hotspot_fact find_fact(const char *name)
{
	enum hotspot_fact fact;

	for (fact = 0; fact < HS_FACT_END; fact++)
		if (!strcmp(name, wanted[fact].name) ||
		    (wanted[fact].other_name && !strcmp(name, wanted[fact].other_name)))
			break;
	return fact;
}

static uint8_t read_width(struct reader *reader, uint64_t entry)
{
	char type[NAME_SIZE];

	if (!read_text(reader, entry, HS_MEMBER_TYPE_AT, type))
		return sizeof(uint64_t);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++)
		if (!strcmp(type, widths[i].type))
			return widths[i].width;
	return sizeof(uint64_t);
}

/* These two return false at the end of their table. */
static bool read_member(struct reader *reader, uint64_t entry)
{
	char class[NAME_SIZE], member[NAME_SIZE], name[2 * NAME_SIZE + 2];
	enum hotspot_fact fact;
	uint64_t value;
	bool is_static;

	if (!read_text(reader, entry, HS_MEMBER_CLASS_AT, class) ||
	    !read_text(reader, entry, HS_MEMBER_NAME_AT, member))
		return false;
	snprintf(name, sizeof(name), "%s::%s", class, member);
	fact = find_fact(name);
	if (fact == HS_FACT_END)
		return true;
	is_static = read_column(reader, entry, HS_MEMBER_IS_STATIC_AT, sizeof(int32_t));
	value = read_column(reader, entry, is_static ? HS_MEMBER_ADDRESS_AT : HS_MEMBER_OFFSET_AT,
			    sizeof(value));
	if (is_static || value < MOST_CLASS_BYTES) {
		reader->layout->facts[fact].value = value;
		reader->layout->facts[fact].width = read_width(reader, entry);
	}
	return true;
}

static bool read_type(struct reader *reader, uint64_t entry)
{
	uint64_t size = read_column(reader, entry, HS_TYPE_SIZE_AT, sizeof(size));
	enum hotspot_fact fact;
	char name[NAME_SIZE];

	if (!read_text(reader, entry, HS_TYPE_NAME_AT, name))
		return false;
	fact = find_fact(name);
	if (fact != HS_FACT_END && size && size < MOST_CLASS_BYTES) {
		reader->layout->facts[fact].value = size;
		reader->layout->facts[fact].width = sizeof(size);
	}
	return true;
}

/* Returns how many entries it has. */
static size_t read_table(struct reader *reader, enum hotspot_export table,
			 enum hotspot_export stride, bool (*read_entry)(struct reader *, uint64_t))
{
	size_t count = 0;

	while (count < MOST_ENTRIES &&
	       read_entry(reader, reader->exports[table] + count * reader->exports[stride]))
		count++;
	return count;
}

static const char *find_missing(const struct hotspot_layout *layout)
{
	enum need form = layout->facts[HS_BLOB_CODE].width ? WITH_ADDRESSES : WITH_OFFSETS;

	for (enum hotspot_fact fact = 0; fact < HS_FACT_END; fact++)
		if (!layout->facts[fact].width &&
		    (wanted[fact].need == REQUIRED || wanted[fact].need == form))
			return wanted[fact].name;
	if (layout->facts[HS_NMETHOD_METADATA_OFFSET].width ||
	    (layout->facts[HS_BLOB_MUTABLE_DATA].width &&
	     layout->facts[HS_BLOB_RELOCATION_SIZE].width))
		return NULL;
	return wanted[HS_NMETHOD_METADATA_OFFSET].name;
}

int hotspot_layout_read(struct hotspot_layout *layout, struct hotspot_pages *pages,
			const uint64_t exports[HS_EXPORT_END], const char **missing)
{
	struct reader reader = { .layout = layout, .pages = pages };

	memset(layout, 0, sizeof(*layout));
	for (enum hotspot_export i = 0; i < HS_EXPORT_END; i++)
		reader.exports[i] = hotspot_read_number(pages, exports[i], sizeof(uint64_t));
	if (!reader.exports[HS_MEMBER_STRIDE] || !reader.exports[HS_TYPE_STRIDE] ||
	    !read_table(&reader, HS_MEMBERS, HS_MEMBER_STRIDE, read_member) ||
	    !read_table(&reader, HS_TYPES, HS_TYPE_STRIDE, read_type))
		return -EAGAIN;
	*missing = find_missing(layout);
	return *missing ? -ENOENT : 0;
}
