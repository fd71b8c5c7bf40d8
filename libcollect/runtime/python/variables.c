/* Every instruction's code jumps to every other's, so the compiler gives the instruction pointer one
 * register throughout, and as a rule one that calls preserve.
 */
#include "libcollect/runtime/python/variables.h"

#define MOST_SITES 65536
#define SEEN (1ULL << 63)
#define VOTES_HALVED_AT 256
#define CODE_UNIT 2

static void vote(struct python_votes *votes, size_t word)
{
	votes->of[word]++;
	votes->most = MAX(votes->most, votes->of[word]);
	if (votes->most < VOTES_HALVED_AT)
		return;
	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++)
		votes->of[i] /= 2;
	votes->most /= 2;
}

/* 0 before any vote. */
static uint64_t elected(const struct python_votes *votes, const struct python_loop *loop)
{
	for (size_t i = 0; votes->most && i < PYTHON_LOOP_WORDS; i++)
		if (votes->of[i] == votes->most)
			return loop->words[i];
	return 0;
}

/* The start of the bytecode is another variable. */
static bool is_within_bytecode(struct python_codes *codes, uint64_t word)
{
	uint32_t offset;

	return python_code_around(codes, word, &offset) && offset;
}

static bool holds_bytecode(struct python_codes *codes, const struct python_loop *loop)
{
	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++)
		if (is_within_bytecode(codes, loop->words[i]))
			return true;
	return false;
}

/* Each site has one vote, so that a place where the program spends its time cannot decide. */
static void learn_site(struct python_variables *variables, struct python_codes *codes,
		       const struct python_loop *loop)
{
	uint64_t known = (uintptr_t)map_get(&variables->sites, loop->site), seen = known | SEEN;
	uint64_t candidates = arch_native()->frames.preserved & ~known;

	if (!known && (variables->sites.count >= MOST_SITES || !holds_bytecode(codes, loop)))
		return;
	for (int reg = 0; reg < ARCH_PC; reg++) {
		if (!(candidates >> reg & 1) || !is_within_bytecode(codes, loop->words[reg]))
			continue;
		seen |= 1ULL << reg;
		variables->sites_of[reg]++;
		variables->most_sites = MAX(variables->most_sites, variables->sites_of[reg]);
	}
	if (seen != known)
		map_put(&variables->sites, loop->site, (void *)(uintptr_t)seen);
}

bool python_variables_have_pointer(const struct python_variables *variables)
{
	return variables->most_sites && 2 * (size_t)variables->most_sites >= variables->sites.count;
}

/* Up to 3.10, functions that differ only in their names and constants may share one bytecode object.
 * The loop's variable for its code object tells them apart.
 */
static const struct python_code *choose_owner(struct python_variables *variables,
					      struct python_codes *codes,
					      const struct python_loop *loop,
					      const struct python_code *code)
{
	const struct python_code *owner;

	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++)
		if (python_code_shares_bytecode(codes, loop->words[i], code))
			vote(&variables->code, i);
	owner = python_code_at(codes, elected(&variables->code, loop));
	return owner && owner->identity.bytecode == code->identity.bytecode ? owner : NULL;
}

static const struct python_code *code_around(struct python_variables *variables,
					     struct python_codes *codes,
					     const struct python_loop *loop, uint64_t pointer,
					     uint32_t *offset)
{
	const struct python_code *code = python_code_around(codes, pointer, offset);
	bool is_bytecode_apart = codes->heap.layout.frame.position_unit;

	/* A function that returns quickly may never be in a reading. */
	if (!code && is_bytecode_apart)
		python_code_at(codes, elected(&variables->code, loop));
	else if (!code)
		python_code_seek(codes, pointer);
	if (!code)
		code = python_code_around(codes, pointer, offset);
	return code && is_bytecode_apart ? choose_owner(variables, codes, loop, code) : code;
}

/* The pointer has passed the instruction that runs. */
static uint32_t line_before(const struct python_code *code, uint32_t offset)
{
	return offset ? python_lines_find(&code->lines, offset - CODE_UNIT) :
			code->identity.first_line;
}

static struct python_place place_by_register(struct python_variables *variables,
					     struct python_codes *codes,
					     const struct python_loop *loop, uint64_t *pointer)
{
	struct python_place place = { 0 };

	for (int reg = 0; variables->most_sites && reg < ARCH_PC; reg++) {
		const struct python_code *code;
		uint32_t offset = 0;

		if (variables->sites_of[reg] != variables->most_sites)
			continue;
		*pointer = loop->words[reg];
		code = code_around(variables, codes, loop, *pointer, &offset);
		/* Until one register leads, all that do must agree. */
		if (!code || (place.code && place.code != code))
			return (struct python_place){ 0 };
		place = (struct python_place){ .code = code, .line = line_before(code, offset) };
	}
	return python_variables_have_pointer(variables) ? place : (struct python_place){ 0 };
}

static struct python_place place_by_spill(struct python_variables *variables,
					  struct python_codes *codes,
					  const struct python_loop *loop)
{
	uint64_t start = python_spills_start(&variables->spills, loop);
	const struct python_code *code = NULL;
	uint32_t offset;

	if (start)
		code = code_around(variables, codes, loop, start, &offset);
	if (!code || code->identity.bytecode != start)
		return (struct python_place){ 0 };
	offset = python_spills_offset(&variables->spills, loop, code);
	return (struct python_place){ .code = code,
				      .line = offset ? line_before(code, offset) : 0 };
}

struct python_place python_variables_place(struct python_variables *variables,
					   struct python_codes *codes,
					   const struct python_loop *loop, uint64_t *pointer)
{
	struct python_place place;

	learn_site(variables, codes, loop);
	place = place_by_register(variables, codes, loop, pointer);
	if (!place.code)
		return place_by_spill(variables, codes, loop);
	python_spills_learn(&variables->spills, loop, place.code->identity.bytecode);
	return place;
}

uint64_t python_variables_frame(struct python_variables *variables,
				const struct python_calls *calls, const struct python_loop *loop,
				const struct python_code *code, bool teaches)
{
	struct python_votes *votes = &variables->frame;
	uint64_t address = 0;
	uint16_t best = 0;

	for (size_t i = 0; i < PYTHON_LOOP_WORDS; i++) {
		if (!python_is_address(loop->words[i]) ||
		    !python_calls_frame(calls, loop->words[i], code))
			continue;
		if (teaches)
			vote(votes, i);
		if (votes->of[i] > best) {
			best = votes->of[i];
			address = loop->words[i];
		}
	}
	/* A word that is often wrong may be a leftover from another call of the same function. */
	return best && best >= votes->most - votes->most / 4 ? address : elected(votes, loop);
}

void python_variables_free(struct python_variables *variables)
{
	map_free(&variables->sites);
	python_spills_free(&variables->spills);
}
