/* A function's control-flow graph: instructions, basic blocks, edges and loops, with their samples.
 *
 * Samples tell where time went and not which way a jump went, so edges have no counts. A program
 * that calls this links the library "disasm".
 */
#ifndef LIBPP_CODE_FLOW_H
#define LIBPP_CODE_FLOW_H

#include "libarch/instruction.h"
#include "libpp/query/rows.h"

/* In place of an index. */
#define PP_FLOW_NONE UINT32_MAX

/* Each `counts` below has an entry for each of the selection's columns, and is never NULL. */

struct pp_instruction {
	uint64_t address;
	uint64_t target; /* of a call, branch or jump; 0 if that is in a register or in memory */
	uint64_t reference; /* the address of the data that it names, or 0 */
	const uint8_t *bytes;
	const char *text; /* as objdump prints it, with tabs; names in it are the user's text */
	struct pp_count *counts;
	uint32_t size;
	uint32_t block;
	enum arch_control control;
	unsigned int traits; /* enum arch_trait */
};

struct pp_block {
	uint32_t first; /* instruction */
	uint32_t size; /* in instructions; at least 1 */
	uint32_t first_edge; /* of those that leave it */
	uint32_t edge_count;
	uint32_t loop; /* the innermost that holds it, or PP_FLOW_NONE */
	bool is_padding; /* no-ops that nothing reaches; it has no edges */
	struct pp_count *counts;
};

enum pp_edge_kind {
	PP_EDGE_NEXT, /* falls through */
	PP_EDGE_TAKEN,
	PP_EDGE_TABLE, /* from a computed jump to a block that nothing else reaches: a switch's case */
};

/* Between blocks. A jump out of the function has no edge. */
struct pp_edge {
	uint32_t from;
	uint32_t to;
	enum pp_edge_kind kind;
	bool is_back; /* it closes the loop whose header is `to` */
};

/* Its blocks need not be neighbours. */
struct pp_loop {
	uint32_t header; /* the block at which it is entered */
	uint32_t parent; /* or PP_FLOW_NONE */
	uint32_t depth; /* 1 if it has no parent */
	uint32_t size; /* in instructions, those of inner loops included */
	bool is_innermost;
	struct pp_count *counts; /* with inner loops */
	struct pp_count *own; /* without them */
};

struct pp_flow {
	const struct pp_symbol *symbol;
	const struct arch_isa *isa;
	size_t columns;
	VEC(struct pp_instruction) instructions; /* by address; at least one */
	VEC(struct pp_block) blocks; /* by address; the first is the entry */
	VEC(struct pp_edge) edges; /* by `from` */
	VEC(struct pp_loop) loops; /* by the address of the header */
	struct intern texts;
	VEC(struct pp_count *) count_arrays;
};

static inline const struct pp_instruction *pp_block_last(const struct pp_flow *flow,
							 const struct pp_block *block)
{
	return &flow->instructions.items[block->first + block->size - 1];
}

/* @function is a row of pp_group_by_address(); its rows get sorted by address. -ENOENT if there is
 * no code for it, and -ENOTSUP if its machine is not known. The caller frees @flow, also after a
 * failure.
 */
int pp_flow_build(struct pp_flow *flow, const struct pp_selection *selection,
		  struct pp_row *function, struct error *err);
/* The same for a function that may have no row. All its counts are 0. */
int pp_flow_build_uncounted(struct pp_flow *flow, const struct pp_selection *selection,
			    const struct pp_symbol *symbol, struct error *err);
void pp_flow_free(struct pp_flow *flow);

/* The instruction that starts at @address, or PP_FLOW_NONE. */
uint32_t pp_flow_find(const struct pp_flow *flow, uint64_t address);
/* Whether @block is in @loop or in a loop inside it. */
bool pp_flow_in_loop(const struct pp_flow *flow, uint32_t block, uint32_t loop);
/* Whether the binary holds the code of @symbol. */
bool pp_symbol_has_code(const struct pp_symbol *symbol);
/* For a symbol that has none: sets @err to say why, and returns -ENOENT. */
int pp_symbol_explain_no_code(const struct pp_symbol *symbol, struct error *err);
/* Where to decode after the @size bytes at @address. A sample proves that an instruction starts at
 * its address: after a jump over a prefix, say, or where data among the code has led the decoder
 * astray. @sampled is sorted by address, and *@next, at first 0, becomes its first row past @address.
 */
uint64_t pp_flow_next_address(const struct pp_rows *sampled, size_t *next, uint64_t address,
			      size_t size);

/* flow_memory.c */

/* A load that must wait for a recent store. */
struct pp_reload {
	uint32_t load; /* instruction */
	bool is_wider; /* than the store, in the same turn; else it takes the last turn's value */
};

/* @loop is an innermost one, with no call. */
bool pp_flow_find_reload(const struct pp_flow *flow, uint32_t loop, struct pp_reload *reload);
/* Whether @loop touches memory at an address that changes from turn to turn. */
bool pp_flow_walks_memory(const struct pp_flow *flow, uint32_t loop);
/* Whether @instruction, or a later one of its block, stores to the memory that it names. False for
 * PP_FLOW_NONE.
 */
bool pp_flow_writes_operand(const struct pp_flow *flow, uint32_t instruction);

/* For flow.c and flow_loops.c. */

/* Zeroed counts for @count things, which @flow owns. */
struct pp_count *pp_flow_new_counts(struct pp_flow *flow, size_t count);
/* Fills in the loops, from the blocks and edges. */
void pp_flow_find_loops(struct pp_flow *flow);

#endif
