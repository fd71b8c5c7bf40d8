/* Works out the rule of code that has none. Whichever way a function takes, it must undo its frame
 * before it returns, so any one way from an address to a return gives the rule. Where there is none,
 * any way from the function's start to the address does.
 *
 * The danger is a call that never returns, past which a way runs on into the next function.
 */
#include "libimage/cfi/internal.h"
#include "libimage/cfi/state.h"

#define MOST_STEPS 8192 /* of one search */
#define MOST_FORKS 256 /* that wait their turn */
#define FRAME_ALIGNMENT 16 /* at a call */
/* How far back the start of a function without a symbol is sought, and how many places are tried. */
#define START_REACH 4096
#define MOST_STARTS 16

struct way {
	uint64_t address;
	struct cfi_state state;
	/* The stack pointer at the last call, if that may not have returned. */
	struct cfi_value doubtful_call;
};

struct search {
	struct cfi_table *table;
	/* With a goal, the search stays between these. Without, it looks for a return. */
	uint64_t goal;
	struct range bounds;
	bool passes_calls;
	bool trusts_calls_within; /* to return */

	VEC(struct way) forks;
	struct map seen;
	bool met_call;
	bool is_partial; /* some way was not followed to its end */
	struct way found;
	bool has_indirect_jump; /* the last, whose way is then in @found */
};

enum progress {
	GOES_ON,
	ENDS,
	ARRIVES,
};

static bool is_function_start(struct cfi_table *table, uint64_t address)
{
	return cfi_code_function(table, address).address == address;
}

/* @way is just past a call. */
static enum progress come_back(struct search *search, struct way *way)
{
	struct cfi_table *table = search->table;
	uint64_t callee;

	cfi_state_call(&way->state, table->frames);
	way->doubtful_call = way->state.registers[ARCH_SP];
	if (search->trusts_calls_within &&
	    cfi_code_call_before(table, way->address, &callee) == CFI_CALL_WITHIN)
		way->doubtful_call.base = CFI_UNKNOWN;
	if (way->address == search->goal)
		return GOES_ON;
	return is_function_start(table, cfi_code_skip_padding(table, way->address)) ? ENDS :
										      GOES_ON;
}

/* A function that calls others keeps its stack aligned, and so has a frame. */
static bool is_true_return(const struct way *way)
{
	struct cfi_value pc = way->state.registers[ARCH_PC], call = way->doubtful_call;
	struct cfi_value sp = way->state.registers[ARCH_SP];

	if (pc.base == CFI_UNKNOWN || sp.base == CFI_UNKNOWN ||
	    (cfi_value_is_from(sp, ARCH_SP) && sp.offset < 0))
		return false;
	return !pc.load || call.load || pc.base != call.base || pc.offset != call.offset;
}

static void fork_way(struct search *search, const struct way *way, uint64_t address)
{
	if (map_get(&search->seen, address))
		return;
	if (search->forks.count == MOST_FORKS || vec_push(&search->forks, *way))
		search->is_partial = true;
	else
		search->forks.items[search->forks.count - 1].address = address;
}

static enum progress take_step(struct search *search, struct way *way)
{
	uint64_t target = way->address;
	struct arch_step step;

	if (!cfi_code_step(search->table, way->address, &step)) {
		search->is_partial = true;
		return ENDS;
	}
	cfi_state_apply(&way->state, &step);
	target += step.distance;
	way->address += step.size;
	if (step.returns) {
		search->is_partial = true;
		return !search->goal && is_true_return(way) ? ARRIVES : ENDS;
	}
	if (step.control == ARCH_CONTROL_CALL) {
		search->met_call = true;
		return search->passes_calls ? come_back(search, way) : ENDS;
	}
	if (step.control == ARCH_CONTROL_JUMP && step.traits & ARCH_TRAIT_INDIRECT) {
		search->is_partial = search->has_indirect_jump = true;
		search->found = *way;
		return ENDS;
	}
	if (step.control == ARCH_CONTROL_JUMP)
		way->address = target;
	if (step.control == ARCH_CONTROL_BRANCH)
		fork_way(search, way, target);
	return step.control == ARCH_CONTROL_STOP ? ENDS : GOES_ON;
}

static enum progress follow(struct search *search, struct way *way)
{
	enum progress progress = GOES_ON;

	while (progress == GOES_ON) {
		if (search->goal && way->address == search->goal)
			return ARRIVES;
		if (search->goal &&
		    (way->address < search->bounds.start || way->address >= search->bounds.end))
			return ENDS;
		if (map_get(&search->seen, way->address))
			return ENDS;
		if (search->seen.count == MOST_STEPS ||
		    map_put(&search->seen, way->address, search)) {
			search->is_partial = true;
			return ENDS;
		}
		progress = take_step(search, way);
	}
	return progress;
}

/* @is_return: the search begins just past a call. */
static bool run(struct search *search, uint64_t address, bool is_return)
{
	struct way way = { .address = address, .doubtful_call.base = CFI_UNKNOWN };
	enum progress progress = GOES_ON;

	cfi_state_begin(&way.state);
	if (is_return)
		progress = come_back(search, &way);
	if (progress == GOES_ON)
		progress = follow(search, &way);
	while (progress != ARRIVES && search->forks.count) {
		way = search->forks.items[--search->forks.count];
		progress = follow(search, &way);
	}
	if (progress == ARRIVES)
		search->found = way;
	vec_free(&search->forks);
	map_free(&search->seen);
	return progress == ARRIVES;
}

static bool is_saved_register(const struct arch_frames *frames, int reg)
{
	return reg != ARCH_SP && frames->preserved >> reg & 1;
}

static bool describe_by_return(struct search search, uint64_t address, bool is_return,
			       struct cfi_rule *rule)
{
	const struct cfi_value *registers = search.found.state.registers;

	/* A way without calls is the surest. */
	if (!run(&search, address, is_return)) {
		search.passes_calls = true;
		if (!search.met_call || !run(&search, address, is_return))
			return false;
	}
	rule->cfa = registers[ARCH_SP];
	cfi_rule_add(rule, ARCH_PC, registers[ARCH_PC]);
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (is_saved_register(search.table->frames, reg) &&
		    !cfi_value_is(registers[reg], reg, 0))
			cfi_rule_add(rule, reg, registers[reg]);
	return true;
}

/* The bytes that a call pushes: how far the CFA is above the stack pointer at a function's start. */
static int32_t pushed_by_call(const struct arch_frames *frames)
{
	return frames->link ? 0 : frames->word_size;
}

/* Where what @reg held at the function's start is now. */
static struct cfi_value locate(const struct arch_frames *frames, const struct cfi_state *state,
			       uint8_t reg)
{
	for (size_t i = 0; i < state->slot_count; i++) {
		const struct cfi_slot *slot = &state->slots[i];

		if (cfi_value_is(slot->value, reg, 0) && slot->address.base == ARCH_SP)
			return cfi_saved_at(slot->address.offset - pushed_by_call(frames));
	}
	return (struct cfi_value){ .base = cfi_value_is(state->registers[reg], reg, 0) ?
						   reg :
						   CFI_UNKNOWN };
}

/* @state leads from the function's start. The CFA is to be found from the register @base. */
static bool describe_from(const struct arch_frames *frames, const struct cfi_state *state,
			  uint8_t base, struct cfi_rule *rule)
{
	struct cfi_value pc = cfi_saved_at(-frames->word_size);
	int32_t offset = state->registers[base].offset;

	if (frames->link)
		pc = locate(frames, state, frames->link);
	if (!cfi_value_is_from(state->registers[base], ARCH_SP) || pc.base == CFI_UNKNOWN ||
	    offset > 0 || offset < INT32_MIN / 2)
		return false;
	rule->cfa = (struct cfi_value){ .base = base, .offset = pushed_by_call(frames) - offset };
	cfi_rule_add(rule, ARCH_PC, pc);
	for (int reg = 0; reg < ARCH_PC; reg++)
		if (is_saved_register(frames, reg) && locate(frames, state, reg).base != reg)
			cfi_rule_add(rule, reg, locate(frames, state, reg));
	return true;
}

static bool describe_by_start(const struct arch_frames *frames, const struct cfi_state *state,
			      struct cfi_rule *rule)
{
	bool has_fp = cfi_value_is_from(state->registers[ARCH_FP], ARCH_SP);

	return describe_from(frames, state, has_fp ? ARCH_FP : ARCH_SP, rule);
}

static bool has_aligned_frame(const struct arch_frames *frames, const struct cfi_state *state)
{
	struct cfi_value sp = state->registers[ARCH_SP];

	if (!cfi_value_is_from(sp, ARCH_SP))
		return true;
	return sp.offset < 0 &&
	       (sp.offset - (int64_t)pushed_by_call(frames)) % FRAME_ALIGNMENT == 0;
}

/* Only a true start leads to a record just under the return address. So that proves a frame which is
 * not aligned, as V8's are not.
 */
static bool has_record_at_top(const struct arch_frames *frames, const struct cfi_state *state)
{
	struct cfi_value saved = locate(frames, state, ARCH_FP);

	return frames->record == ARCH_RECORD_AT_TOP &&
	       cfi_value_is(state->registers[ARCH_FP], ARCH_SP, -frames->word_size) &&
	       saved.base == CFI_CFA && saved.offset == -2 * frames->word_size;
}

static bool describe_by_symbol(struct cfi_table *table, uint64_t address, bool is_return,
			       struct cfi_rule *rule)
{
	uint64_t within = is_return ? address - 1 : address;
	struct image_start function = cfi_code_function(table, within);
	struct search search = {
		.table = table,
		.goal = address,
		.bounds = { .start = function.address, .end = function.address + function.size },
		.passes_calls = true,
	};

	if (within >= search.bounds.end)
		return false;
	/* What no direct way reaches is a case of a switch. */
	if (!run(&search, function.address, false) && !search.has_indirect_jump)
		return false;
	if (is_return && !has_aligned_frame(table->frames, &search.found.state) &&
	    !has_record_at_top(table->frames, &search.found.state))
		return false;
	return describe_by_start(table->frames, &search.found.state, rule);
}

/* The last places before @address to which no instruction runs on, the nearest last. */
static size_t find_starts(struct cfi_table *table, uint64_t address, uint64_t starts[MOST_STARTS])
{
	uint64_t at = cfi_code_function(table, address - 1).address;
	struct arch_step step;
	size_t count = 0;

	if (address - at > START_REACH)
		at = address - START_REACH;
	else
		starts[count++] = at;
	while (at < address) {
		bool is_known = cfi_code_step(table, at, &step);
		uint64_t next = at + (is_known ? step.size : table->frames->shortest_call);

		at = cfi_code_skip_padding(table, next);
		if (at >= address || step.control == ARCH_CONTROL_NEXT ||
		    step.control == ARCH_CONTROL_BRANCH ||
		    (step.control == ARCH_CONTROL_CALL && at % FRAME_ALIGNMENT))
			continue;
		if (count == MOST_STARTS) {
			count--;
			memmove(starts, starts + 1, count * sizeof(*starts));
		}
		starts[count++] = at;
	}
	return count;
}

/* For a call in a function that has no symbol. From a place inside it, the frame looks misaligned. */
static bool describe_by_any_start(struct cfi_table *table, uint64_t address, struct cfi_rule *rule)
{
	uint64_t starts[MOST_STARTS];

	for (size_t i = find_starts(table, address, starts); i-- > 0;) {
		struct search search = {
			.table = table,
			.goal = address,
			.bounds = { .start = starts[i], .end = address + START_REACH },
			.passes_calls = true,
		};

		if (run(&search, starts[i], false) &&
		    has_aligned_frame(table->frames, &search.found.state) &&
		    describe_by_start(table->frames, &search.found.state, rule))
			return true;
	}
	return false;
}

/* Where the branch leads that control has just not taken, if since then it has run straight on to
 * @address and left the frame alone. Otherwise 0.
 */
static uint64_t find_way_not_taken(struct cfi_table *table, uint64_t address)
{
	uint64_t starts[MOST_STARTS], target = 0;
	size_t count = find_starts(table, address, starts);
	uint64_t at = count ? starts[count - 1] : address;
	struct cfi_state state;
	struct arch_step step;

	cfi_state_begin(&state);
	for (; at < address && cfi_code_step(table, at, &step); at += step.size) {
		cfi_state_apply(&state, &step);
		if (step.control == ARCH_CONTROL_NEXT)
			continue;
		target = step.control == ARCH_CONTROL_BRANCH && !step.returns ? at + step.distance :
										0;
		cfi_state_begin(&state);
	}
	if (at != address || !cfi_value_is(state.registers[ARCH_SP], ARCH_SP, 0) ||
	    !cfi_value_is(state.registers[ARCH_FP], ARCH_FP, 0))
		return 0;
	return target;
}

/* For the jump of a switch, which leads nowhere that is known. Its default case has the same frame. */
static bool describe_by_way_not_taken(struct search search, uint64_t address, struct cfi_rule *rule)
{
	uint64_t target = find_way_not_taken(search.table, address);

	return target && describe_by_return(search, target, false, rule);
}

void cfi_deduce(struct cfi_table *table, uint64_t address, bool is_return, struct cfi_rule *rule)
{
	const struct search strict = { .table = table };
	/* A compiler leaves the stack misaligned for a callee that it knows not to mind. */
	const struct search lenient = { .table = table, .trusts_calls_within = true };

	if (describe_by_return(strict, address, is_return, rule) ||
	    describe_by_symbol(table, address, is_return, rule) ||
	    (is_return && describe_by_any_start(table, address, rule)) ||
	    describe_by_return(lenient, address, is_return, rule) ||
	    (!is_return && describe_by_way_not_taken(strict, address, rule))) {
		rule->kind = CFI_CALL;
		rule->is_deduced = true;
	}
}

void cfi_deduce_by_sp(struct cfi_table *table, uint64_t address, bool is_return,
		      struct cfi_rule *rule)
{
	struct search search = { .table = table, .goal = address, .passes_calls = true };
	const struct cfi_state *state = &search.found.state;

	if (!cfi_find_fixed_frame(table, is_return ? address - 1 : address, &search.bounds))
		return;
	if (!run(&search, search.bounds.start, false))
		return;
	/* A cold part begins in the midst of its function's frame, and sets no frame pointer. */
	if (!cfi_value_is_from(state->registers[ARCH_FP], ARCH_SP) ||
	    (is_return && !has_aligned_frame(table->frames, state)) ||
	    !describe_from(table->frames, state, ARCH_SP, rule))
		return;
	rule->kind = CFI_CALL;
	rule->is_deduced = true;
}

bool cfi_never_returns(struct cfi_table *table, uint64_t address)
{
	struct search search = { .table = table, .passes_calls = true };

	return !run(&search, address, false) && !search.is_partial && search.met_call;
}
