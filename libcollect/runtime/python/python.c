/* CPython keeps its frames on the heap. The walk notes the native frames of the eval loop, and each
 * is then given the Python frames that it was running: from the sample's links if it has any, and
 * otherwise as far as the sample bears out what is read from the process.
 */
#include "libcollect/machine.h"
#include "libcollect/runtime/python/confirm.h"
#include "libcollect/runtime/python/links.h"
#include "libcollect/runtime/python/splice.h"
#include "libcollect/stack/walk.h"
#include "libimage/symbols.h"

#define UNKNOWN_VERSION \
	"%s is %s, which gets only native frames: those of Python need CPython 3.9 to 3.14"

#define LONGEST_START_NS NS_PER_SEC
/* The more samples one reading must explain, the likelier a rare caller is to be missed. */
#define DENSE_SAMPLES_NS (NS_PER_MS / 3)

struct python {
	struct runtime runtime;
	struct memory memory;
	struct python_native native;
	struct python_codes codes;
	struct python_confirmer *confirmer; /* NULL until a sample lacks links */
	struct runtime_function *unconfirmed;
	uint64_t state; /* the address of _PyRuntime */
	uint64_t attached_at;
	uint64_t planned_for; /* the interpreter of the last plan; or 0 */

	/* Of the walk that is under way. */
	struct python_loops loops;
	struct unwind last; /* at the frame before; only with tail calls */
	bool last_is_own; /* that frame is in the interpreter's binary */
	bool is_in_loop; /* that frame is the last of the loops */
};

/* A program may embed the interpreter under any name. */
static bool recognises(const struct binary *binary, bool is_program)
{
	GElf_Sym symbol;

	if (strstr(basename(binary->path), "python"))
		return image_symbol(binary->image, "PyEval_EvalCode", &symbol);
	return is_program && image_exported(binary->image, "PyEval_EvalCode", &symbol);
}

static void free_python(struct runtime *runtime)
{
	struct python *python = (struct python *)runtime;

	python_loops_free(&python->loops);
	python_confirmer_free(python->confirmer);
	python_codes_clear(&python->codes);
	python_native_close(&python->native);
	runtime_function_free(python->unconfirmed);
	free(python);
}

static struct runtime_function *new_unconfirmed(void)
{
	struct binary *image = binary_new(DB_IMAGE_SOURCE, "[python]");
	struct runtime_function *function = NULL;

	if (image)
		function = runtime_function_new(image, "[unconfirmed]", NULL);
	binary_put(image);
	return function;
}

static struct runtime *attach(struct walk *walk, struct binary *binary, uint64_t bias)
{
	char version[PYTHON_VERSION_SIZE];
	struct python_layout layout;
	struct python *python;
	GElf_Sym state;

	if (!walk->stack->store->config->live)
		return NULL;
	if (!image_symbol(binary->image, "_PyRuntime", &state))
		state.st_value = 0;
	if (!python_layout_find(&layout, binary->image, state.st_value, version)) {
		store_note(walk->stack->store, UNKNOWN_VERSION, binary->path, version);
		return NULL;
	}
	if (!state.st_value || !memory_is_open(walk, bias + state.st_value, "Python"))
		return NULL;
	python = calloc(1, sizeof(*python));
	if (!python)
		return NULL;
	python->memory = memory_of_process(walk->process->pid);
	python->codes.heap = (struct python_heap){ .layout = layout, .memory = &python->memory };
	python->state = bias + state.st_value;
	python->attached_at = walk->record->time;
	python->unconfirmed = new_unconfirmed();
	if (python->unconfirmed && python_native_open(&python->native, binary, bias))
		return &python->runtime;
	free_python(&python->runtime);
	return NULL;
}

static void open_loop(struct python *python, struct walk *walk, const struct unwind *unwind)
{
	/* With tail calls, the variables are the arguments of the instruction's function. */
	bool is_in_callee = python->native.has_tail_calls && python->last_is_own;
	struct python_loop *loop =
		python_loops_open(&python->loops, is_in_callee ? &python->last : unwind);

	python->is_in_loop = loop;
	if (loop)
		loop->index = walk_next_index(walk);
}

/* It only watches: every frame is left by its native rule. */
static bool step(struct runtime *runtime, struct walk *walk, const struct mapping *mapping,
		 struct unwind *unwind, enum unwind_step *result)
{
	struct python *python = (struct python *)runtime;
	struct python_loops *loops = &python->loops;
	uint64_t offset = mapping_offset(mapping, frame_address(frame_of(unwind)));
	bool is_own = mapping->binary == python->native.binary;

	if (python->is_in_loop)
		python_loop_close(&loops->all.items[loops->all.count - 1], unwind,
				  unwind->registers[ARCH_SP]);
	python->is_in_loop = false;
	if (is_own && python_native_role(&python->native, offset) == PYTHON_ROLE_EVAL)
		open_loop(python, walk, unwind);
	if (python->native.has_tail_calls)
		python->last = *unwind;
	python->last_is_own = is_own;
	return false;
}

/* The interpreter's state comes to be during its start, and a program may make a new one. */
static void offer_plan(struct python *python, struct walk *walk)
{
	const struct python_heap *heap = &python->codes.heap;
	uint64_t main_at = python->state + heap->layout.interpreters_at + sizeof(uint64_t);
	uint64_t interpreter = python_read_word(heap, main_at);
	struct chain_plan plan = python_layout_plan(&heap->layout, interpreter);

	plan.pid = walk->process->pid;
	plan.exec_id = walk->sample->exec_id;
	if (interpreter && interpreter != python->planned_for &&
	    !vec_push(&walk->stack->wishes.chains, plan))
		python->planned_for = interpreter;
}

static void confirm_frames(struct python *python, struct walk *walk)
{
	if (!python->confirmer)
		python->confirmer = python_confirmer_new(python->state);
	if (python->confirmer)
		python_confirm(python->confirmer, &python->loops, &python->codes, walk->record);
}

static void find_frames(struct python *python, struct walk *walk)
{
	bool has_links = walk->sample->flags & RECORD_HAS_LINKS;
	struct python_codes *codes = &python->codes;
	bool is_dense = walk->record->time - codes->sampled < DENSE_SAMPLES_NS;

	if (python_codes_are_full(codes)) {
		python_confirmer_free(python->confirmer);
		python->confirmer = NULL;
		python_codes_clear(codes);
	}
	codes->sampled = walk->record->time;
	codes->now = machine_clock();
	python->loops.is_whole = !walk->is_cut;
	if (has_links)
		python_links_deal(&python->loops, codes, walk->sample);
	else
		confirm_frames(python, walk);
	/* One new code object is often the first of many, which may not last. */
	if (codes->last_new_at == codes->now)
		wish_for_haste(&walk->stack->wishes, HASTE_FULL);
	if (!has_links)
		wish_for_haste(&walk->stack->wishes, is_dense ? HASTE_FULL : HASTE_MILD);
}

static void finish(struct runtime *runtime, struct walk *walk)
{
	struct python *python = (struct python *)runtime;
	struct python_loops *loops = &python->loops;

	/* Only a source that can follow a plan gives that id. */
	if (walk->sample->exec_id && !walk->sample->link_count)
		offer_plan(python, walk);
	/* Until the plan is made, every sample goes without links. */
	if (!python->planned_for && walk->record->time < python->attached_at + LONGEST_START_NS)
		wish_for_haste(&walk->stack->wishes, HASTE_FULL);
	/* The stack may have had no room for the last. */
	if (loops->all.count && loops->all.items[loops->all.count - 1].index >= walk->stack->count)
		loops->all.count--;
	if (loops->all.count && walk->is_past_leaf) {
		find_frames(python, walk);
		python_native_read_builtins(&python->native, &python->memory);
		python_splice(walk, loops, &python->native, python->unconfirmed);
	}
	python_loops_empty(loops);
	python->is_in_loop = python->last_is_own = false;
}

const struct runtime_ops runtime_python = {
	.recognises = recognises,
	.attach = attach,
	.step = step,
	.finish = finish,
	.free = free_python,
};
