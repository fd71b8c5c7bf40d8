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

/* A function that returns quickly may never be in a reading. */
static const struct python_code *discover(struct python_variables *variables,
					  struct python_codes *codes,
					  const struct python_loop *loop, uint64_t pointer,
					  uint32_t *offset)
{
	if (codes->heap.layout.frame.position_unit)
		python_code_at(codes, elected(&variables->code, loop));
	else
		python_code_seek(codes, pointer);
	return python_code_around(codes, pointer, offset);
}

struct python_place python_variables_place(struct python_variables *variables,
					   struct python_codes *codes,
					   const struct python_loop *loop, uint64_t *pointer)
{
	struct python_place place = { 0 };

	learn_site(variables, codes, loop);
	for (int reg = 0; variables->most_sites && reg < ARCH_PC; reg++) {
		const struct python_code *code;
		uint32_t offset = 0;

		if (variables->sites_of[reg] != variables->most_sites)
			continue;
		*pointer = loop->words[reg];
		code = python_code_around(codes, *pointer, &offset);
		if (!code)
			code = discover(variables, codes, loop, *pointer, &offset);
		/* Until one register leads, all that do must agree. */
		if (!code || (place.code && place.code != code))
			return (struct python_place){ 0 };
		place.code = code;
		/* The pointer has passed the instruction that runs. */
		place.line = offset ? python_lines_find(&code->lines, offset - CODE_UNIT) :
				      code->identity.first_line;
	}
	if (!place.code || !python_variables_have_pointer(variables))
		return (struct python_place){ 0 };
	for (size_t i = 0; codes->heap.layout.frame.position_unit && i < PYTHON_LOOP_WORDS; i++)
		if (loop->words[i] == place.code->address)
			vote(&variables->code, i);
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
}
