/* Java's frames, from the code cache and the classes of a HotSpot JVM that runs on. Where that cannot
 * be read, its code is left to a perf map or a jitdump, and its stacks to frame pointers.
 */
#include "libcollect/runtime/hotspot/frame.h"
#include "libcollect/runtime/runtime.h"
#include "libcollect/stack/walk.h"
#include "libimage/symbols.h"

/* The tables are filled in as libjvm is loaded, so one look may find only a part. */
#define MOST_INCOMPLETE_READS 3

#if ARCH_MACHINE == EM_X86_64
#define NATIVE_PORT (&hotspot_x86_64)
#elif ARCH_MACHINE == EM_AARCH64
#define NATIVE_PORT (&hotspot_arm64)
#else
#define NATIVE_PORT NULL
#endif

struct hotspot {
	struct runtime runtime;
	uint64_t exports[HS_EXPORT_END];
	bool is_open;
	uint64_t tried_at; /* on the pages' clock */
	unsigned int incomplete_reads;
	struct hotspot_jvm jvm;
};

static bool recognises(const struct binary *binary, bool is_program)
{
	GElf_Sym symbol;

	return strstr(binary->path, "libjvm.so") &&
	       image_exported(binary->image, hotspot_export_names[HS_MEMBERS], &symbol);
}

static void note_unknown(struct walk *walk, const char *missing)
{
	store_note(walk->stack->store,
		   "Java has no frames of its own: this JVM does not describe %s; HotSpot 11 to 25 "
		   "are known to work",
		   missing);
}

static bool find_exports(struct walk *walk, const struct binary *binary, uint64_t bias,
			 uint64_t exports[HS_EXPORT_END])
{
	for (enum hotspot_export i = 0; i < HS_EXPORT_END; i++) {
		GElf_Sym symbol;

		/* A 32-bit JVM's pointer is narrower. */
		if (!image_exported(binary->image, hotspot_export_names[i], &symbol) ||
		    symbol.st_size != HOTSPOT_WORD) {
			note_unknown(walk, hotspot_export_names[i]);
			return false;
		}
		exports[i] = symbol.st_value + bias;
	}
	return true;
}

static struct runtime *attach(struct walk *walk, struct binary *binary, uint64_t bias)
{
	const struct hotspot_port *port = NATIVE_PORT;
	struct hotspot *hotspot = calloc(1, sizeof(*hotspot));

	if (!hotspot || !port || !find_exports(walk, binary, bias, hotspot->exports) ||
	    !memory_is_open(walk, hotspot->exports[HS_MEMBERS], "Java"))
		goto free_hotspot;
	hotspot->jvm.image = binary_new(DB_IMAGE_JIT, "[jit]");
	if (!hotspot->jvm.image)
		goto free_hotspot;
	hotspot->jvm.image->pid = walk->process->pid;
	hotspot->jvm.pages.memory = memory_of_process(walk->process->pid);
	hotspot->jvm.port = port;
	return &hotspot->runtime;

free_hotspot:
	free(hotspot);
	return NULL;
}

/* Whether @address, in anonymous memory, is in the code cache of a JVM that is understood. */
static bool holds(struct hotspot *hotspot, struct walk *walk, uint64_t address)
{
	struct hotspot_jvm *jvm = &hotspot->jvm;

	hotspot_jvm_begin(jvm, walk->record->time);
	if (!hotspot->is_open && hotspot->tried_at != jvm->pages.now &&
	    hotspot->incomplete_reads < MOST_INCOMPLETE_READS) {
		const char *missing;
		int ret = hotspot_jvm_open(jvm, hotspot->exports, &missing);

		hotspot->tried_at = jvm->pages.now;
		hotspot->is_open = !ret;
		if (ret == -ENOENT)
			hotspot->incomplete_reads++;
		if (hotspot->incomplete_reads == MOST_INCOMPLETE_READS)
			note_unknown(walk, missing);
	}
	return hotspot->is_open && hotspot_is_generated(jvm, address);
}

static bool locate(struct runtime *runtime, struct walk *walk, uint64_t address,
		   struct location *location)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	return holds(hotspot, walk, address) && hotspot_locate(&hotspot->jvm, address, location);
}

static uint64_t known_register(const struct unwind *unwind, size_t number)
{
	return unwind->lost >> number & 1 ? 0 : unwind->registers[number];
}

static void describe_frame(const struct unwind *unwind, struct hotspot_frame *frame)
{
	*frame = (struct hotspot_frame){
		.at = { .pc = unwind->registers[ARCH_PC],
			.sp = unwind->registers[ARCH_SP],
			.fp = known_register(unwind, ARCH_FP) },
		.is_return = unwind->is_return,
		.stack = unwind,
	};
	for (size_t i = 0; i < MIN(ARCH_REGISTERS, HOTSPOT_REGISTERS); i++)
		frame->registers[i] = known_register(unwind, i);
}

static bool step(struct runtime *runtime, struct walk *walk, const struct mapping *mapping,
		 struct unwind *unwind, enum unwind_step *outcome)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;
	struct frame at = frame_of(unwind);
	struct hotspot_frame frame;
	struct hotspot_step found;
	bool has_caller, is_added;

	if (mapping->binary->kind != DB_IMAGE_ANON || !holds(hotspot, walk, frame_address(at)))
		return false;
	describe_frame(unwind, &frame);
	has_caller = hotspot_frame_step(&hotspot->jvm, &frame, &found);
	/* Without that flag the register may point to any older frame. */
	if (!found.count && hotspot->jvm.keeps_frame_pointers)
		return false;
	*outcome = UNWIND_CUT;
	if (found.count)
		is_added = walk_add_named(walk, at, found.locations, found.count);
	else
		is_added = walk_add(walk, mapping, at);
	if (!is_added)
		return true;
	if (!has_caller) {
		walk_cut(walk, found.cause);
		return true;
	}
	unwind_return(unwind, found.caller.pc, found.caller.sp, found.caller.fp);
	*outcome = UNWIND_CALLER;
	return true;
}

static void free_hotspot(struct runtime *runtime)
{
	struct hotspot *hotspot = (struct hotspot *)runtime;

	hotspot_jvm_close(&hotspot->jvm);
	free(hotspot);
}

const struct runtime_ops runtime_hotspot = {
	.recognises = recognises,
	.attach = attach,
	.locate = locate,
	.step = step,
	.free = free_hotspot,
};
