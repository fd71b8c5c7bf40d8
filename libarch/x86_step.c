/* Decodes x86: the length of any instruction, and the effect of those that handle the stack. */
#include <string.h>

#include "libarch/internal.h"

/* By their numbers in instructions. */
enum {
	AX = 0,
	SP = 4,
	BP = 5,
	NO_BASE = 16
};
#define PC 16
static const uint8_t ours[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

#define REX_W 8
#define REX_R 4
#define REX_X 2
#define REX_B 1

/* What follows each opcode, and which whole register it writes:
 *
 *   .  nothing          m  ModRM                r  ModRM, writes reg      e  ModRM, writes r/m
 *   b  a byte           v  ModRM and a byte     i  the same, writes reg   B  the same, writes r/m
 *   z  a full operand   x  ModRM, writes both   I  ModRM and z, writes reg   Z  the same, writes r/m
 *   w  two bytes        d  four bytes           a  an address             q  z, or with REX.W eight
 *   p  it is a prefix   D  ModRM and four bytes !  it is not known
 */
static const char one_byte[] = "memrbz!!memrbz!!"
			       "memrbz!!memrbz!!"
			       "memrbzp!memrbzp!"
			       "memrbzp!mmmmbzp!"
			       "................"
			       "................"
			       "!!!rppppzIbi...."
			       "bbbbbbbbbbbbbbbb"
			       "vZ!Bmmmxmemrerme"
			       "..........!....."
			       "aaaa....bz......"
			       "bbbbbbbbqqqqqqqq"
			       "vBw.!!vZ!.!!.b!!"
			       "meme!!!.mmmmmmmm"
			       "bbbbbbbbdd!b...."
			       "p.pp..mm......mm";
static const char after_0f[] = "mmrr!.....!.!m.v"
			       "mmmmmmmmmmmmmmmm"
			       "mmmm!!!!mmmmmmmm"
			       "......!.m!v!!!!!"
			       "rrrrrrrrrrrrrrrr"
			       "rmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "vvvvmmm.mm!!mmmm"
			       "dddddddddddddddd"
			       "mmmmmmmmmmmmmmmm"
			       "!!.mBe!!!!.eBemr"
			       "me!e!!rrr!verrrr"
			       "mxvmvivm........"
			       "mmmmmmmrmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmm!";

struct instruction {
	const uint8_t *at;
	const uint8_t *end;
	bool overran;
	int32_t word; /* bytes */

	bool has_short_operands;
	bool has_short_addresses;
	bool has_segment;
	bool has_rep;
	uint8_t rex;
	uint8_t map; /* 0 for one byte; 1, 2 and 3 after 0f, 0f 38 and 0f 3a */
	bool is_vector; /* by VEX, EVEX or XOP */
	uint8_t opcode;

	uint8_t extension; /* of the opcode: ModRM's reg field */
	uint8_t reg;
	uint8_t rm; /* a register, or the base of an address without an index, or NO_BASE */
	bool is_memory;
	bool is_fixed; /* the address is absolute, or relative to the instruction */
	int32_t displacement;
	int64_t immediate;
};

/* A signed little-endian number. */
static int64_t take(struct instruction *in, size_t size)
{
	unsigned int unused_bits = 64 - 8 * size;
	uint64_t value = 0;

	if (size > (size_t)(in->end - in->at))
		in->overran = true;
	if (in->overran || !size)
		return 0;
	for (size_t i = 0; i < size; i++)
		value |= (uint64_t)*in->at++ << 8 * i;
	return (int64_t)(value << unused_bits) >> unused_bits;
}

static void take_prefixes(struct instruction *in)
{
	for (in->opcode = take(in, 1); !in->overran; in->opcode = take(in, 1)) {
		if (in->word == 8 && in->opcode >> 4 == 4) {
			in->rex = in->opcode;
			continue;
		}
		if (one_byte[in->opcode] != 'p')
			return;
		in->rex = 0;
		in->has_short_operands |= in->opcode == 0x66;
		in->has_short_addresses |= in->opcode == 0x67;
		in->has_segment |= in->opcode == 0x64 || in->opcode == 0x65;
		in->has_rep |= in->opcode == 0xf3;
	}
}

/* False if the opcode begins no VEX, EVEX or XOP prefix. */
static bool take_vector_prefix(struct instruction *in)
{
	uint8_t next = in->at < in->end ? *in->at : 0;
	bool is_xop = in->opcode == 0x8f && (next & 0x1f) >= 8;
	bool is_vex = in->opcode == 0xc4 || in->opcode == 0xc5 || in->opcode == 0x62;

	if (!is_xop && !(is_vex && (in->word == 8 || next >= 0xc0)))
		return false;
	if (in->opcode == 0xc5) {
		in->map = 1;
		take(in, 1);
	} else if (in->opcode == 0x62) {
		in->map = next & 7;
		take(in, 3);
	} else {
		in->map = next & 0x1f;
		take(in, 2);
	}
	in->is_vector = true;
	in->opcode = take(in, 1);
	return true;
}

static char shape_of_vector(const struct instruction *in)
{
	/* By map. EVEX's 4 is APX, which has immediates of every size; XOP's begin at 8. */
	static const char shapes[] = "!mmv!mm!vmD";

	if (in->map == 1 && in->opcode == 0x77) /* vzeroupper */
		return '.';
	if (in->map == 1)
		return strchr("vi", after_0f[in->opcode]) ? 'v' : 'm';
	return in->map < strlen(shapes) ? shapes[in->map] : '!';
}

/* Takes the rest of the opcode, and returns its letter. */
static char take_opcode(struct instruction *in)
{
	if (take_vector_prefix(in))
		return shape_of_vector(in);
	if (in->opcode != 0x0f)
		return one_byte[in->opcode];
	in->map = 1;
	in->opcode = take(in, 1);
	if (in->opcode != 0x38 && in->opcode != 0x3a)
		return after_0f[in->opcode];
	in->map = in->opcode == 0x38 ? 2 : 3;
	in->opcode = take(in, 1);
	return in->map == 2 ? 'm' : 'v';
}

static uint8_t extend(const struct instruction *in, uint8_t field, uint8_t rex_bit)
{
	return in->rex & rex_bit ? (field & 7) + 8 : field & 7;
}

static void take_modrm(struct instruction *in)
{
	static const size_t displacement_sizes[] = { 0, 1, 4 };
	uint8_t modrm = take(in, 1), mode = modrm >> 6, base = modrm & 7;
	bool has_index = false;

	in->extension = modrm >> 3 & 7;
	in->reg = extend(in, in->extension, REX_R);
	in->is_memory = mode != 3;
	if (in->is_memory && base == SP) {
		uint8_t sib = take(in, 1);

		has_index = extend(in, sib >> 3, REX_X) != SP;
		base = sib & 7;
	}
	in->rm = extend(in, base, REX_B);
	if (!in->is_memory)
		return;
	if (mode == 0 && base == BP) {
		in->is_fixed = !has_index;
		in->rm = NO_BASE;
		mode = 2;
	}
	in->displacement = take(in, displacement_sizes[mode]);
	if (has_index || in->has_segment || in->has_short_addresses)
		in->rm = NO_BASE;
}

static size_t immediate_size(const struct instruction *in, char shape)
{
	size_t full = in->has_short_operands && !(in->rex & REX_W) ? 2 : 4;

	/* test is the one member of its groups that has an immediate. */
	if (!in->map && in->opcode == 0xf6 && in->extension <= 1)
		return 1;
	if (!in->map && in->opcode == 0xf7 && in->extension <= 1)
		return full;
	if (strchr("bviB", shape))
		return 1;
	if (strchr("zIZ", shape))
		return full;
	if (shape == 'q')
		return in->rex & REX_W ? 8 : full;
	if (shape == 'a')
		return in->has_short_addresses ? in->word / 2 : in->word;
	if (shape == 'w')
		return 2;
	return strchr("dD", shape) ? 4 : 0;
}

static bool moves_words(const struct instruction *in)
{
	return in->word == 8 ? in->rex & REX_W : !in->has_short_operands;
}

static void grow_stack(struct arch_step *step, int32_t bytes)
{
	arch_step_move(step, ARCH_MOVE_ADD, ours[SP], ours[SP], -bytes);
}

/* @reg is ours. */
static void pop(const struct instruction *in, struct arch_step *step, uint8_t reg)
{
	arch_step_move(step, ARCH_MOVE_LOAD, reg, ours[SP], 0);
	if (reg != ours[SP])
		grow_stack(step, -in->word);
}

static void describe_return(const struct instruction *in, struct arch_step *step)
{
	step->control = ARCH_CONTROL_STOP;
	step->returns = true;
	pop(in, step, PC);
}

static void describe_transfer(const struct instruction *in, struct arch_step *step,
			      enum arch_control control)
{
	step->control = control;
	step->distance = step->size + in->immediate;
}

/* Opcode ff. */
static void describe_indirect(const struct instruction *in, struct arch_step *step)
{
	if (in->extension == 6) {
		grow_stack(step, in->word);
	} else if (in->extension == 4 && in->is_fixed) {
		describe_return(in, step);
	} else if (in->extension == 2 || in->extension == 4) {
		step->control = in->extension == 2 ? ARCH_CONTROL_CALL : ARCH_CONTROL_JUMP;
		step->traits = ARCH_TRAIT_INDIRECT;
	} else if (in->extension > 1) {
		step->control = ARCH_CONTROL_STOP;
	} else if (!in->is_memory) {
		arch_step_forget(step, ours[in->rm]);
	}
}

/* These return false for an instruction that only writes what its letter says. */
static bool describe_arithmetic(const struct instruction *in, struct arch_step *step)
{
	enum {
		ADD = 0,
		SUB = 5,
		CMP = 7
	};

	if (in->is_memory || in->extension == CMP)
		return true;
	if (!moves_words(in) || (in->extension != ADD && in->extension != SUB))
		return false;
	arch_step_move(step, ARCH_MOVE_ADD, ours[in->rm], ours[in->rm],
		       (int32_t)(in->extension == ADD ? in->immediate : -in->immediate));
	return true;
}

static bool describe_mov_or_lea(const struct instruction *in, struct arch_step *step)
{
	enum arch_move_kind kind = ARCH_MOVE_ADD;

	if (!moves_words(in) || in->rm == NO_BASE)
		return false;
	if (in->opcode == 0x89 && !in->is_memory) {
		arch_step_move(step, ARCH_MOVE_ADD, ours[in->rm], ours[in->reg], 0);
		return true;
	}
	if (in->is_memory && in->opcode != 0x8d)
		kind = in->opcode == 0x89 ? ARCH_MOVE_STORE : ARCH_MOVE_LOAD;
	arch_step_move(step, kind, ours[in->reg], ours[in->rm], in->displacement);
	return true;
}

static bool describe_one_byte(const struct instruction *in, struct arch_step *step)
{
	uint8_t reg = ours[extend(in, in->opcode, REX_B)];

	switch (in->opcode) {
	case 0x50 ... 0x57:
		arch_step_move(step, ARCH_MOVE_STORE, reg, ours[SP], -in->word);
		grow_stack(step, in->word);
		return true;
	case 0x58 ... 0x5f:
		pop(in, step, reg);
		return true;
	case 0x68: /* push */
	case 0x6a:
	case 0x9c: /* pushf */
		grow_stack(step, in->word);
		return true;
	case 0x8f: /* pop */
	case 0x9d: /* popf */
		grow_stack(step, -in->word);
		return false;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3: /* loop, jrcxz */
		describe_transfer(in, step, ARCH_CONTROL_BRANCH);
		return true;
	case 0x81:
	case 0x83:
		return describe_arithmetic(in, step);
	case 0x89:
	case 0x8b:
	case 0x8d:
		return describe_mov_or_lea(in, step);
	case 0x90:
		/* With these prefixes it is pause, or an exchange of rax and r8. */
		if (!in->has_rep && !(in->rex & REX_B))
			step->traits = ARCH_TRAIT_NOP;
		return true;
	case 0xb0: /* to al: after xor, the shortest way to choose a system call */
	case 0xb8 ... 0xbf:
		arch_step_move(step, ARCH_MOVE_SET, reg, 0, (int32_t)in->immediate);
		return true;
	case 0xc2:
	case 0xc3:
		describe_return(in, step);
		grow_stack(step, -(uint16_t)in->immediate);
		return true;
	case 0xc9: /* leave */
		arch_step_move(step, ARCH_MOVE_ADD, ours[SP], ours[BP], 0);
		pop(in, step, ours[BP]);
		return true;
	case 0xcc: /* int3 */
		step->traits = ARCH_TRAIT_NOP;
		step->control = ARCH_CONTROL_STOP;
		return true;
	case 0xcd: /* int */
		step->traits = ARCH_TRAIT_SYSTEM_CALL;
		return true;
	case 0xe8:
		describe_transfer(in, step, ARCH_CONTROL_CALL);
		return true;
	case 0xe9:
	case 0xeb:
		describe_transfer(in, step, ARCH_CONTROL_JUMP);
		return true;
	case 0xf4: /* hlt */
		step->control = ARCH_CONTROL_STOP;
		return true;
	case 0xff:
		describe_indirect(in, step);
		return true;
	default:
		return false;
	}
}

static bool describe_after_0f(const struct instruction *in, struct arch_step *step)
{
	switch (in->opcode) {
	case 0x05:
		step->traits = ARCH_TRAIT_SYSTEM_CALL;
		arch_step_forget(step, ours[AX]);
		return true;
	case 0x0b: /* ud2 */
		step->control = ARCH_CONTROL_STOP;
		return true;
	case 0x1f:
		step->traits = ARCH_TRAIT_NOP;
		return true;
	case 0x80 ... 0x8f:
		describe_transfer(in, step, ARCH_CONTROL_BRANCH);
		return true;
	default:
		return false;
	}
}

static bool decode(struct instruction *in, struct arch_step *step)
{
	const uint8_t *start = in->at;
	char shape;

	take_prefixes(in);
	shape = take_opcode(in);
	if (strchr("mrexviBDIZ", shape))
		take_modrm(in);
	/* Addresses of 16 bits have a ModRM of another form. */
	if (in->is_memory && in->has_short_addresses && in->word == 4)
		return false;
	in->immediate = take(in, immediate_size(in, shape));
	if (shape == '!' || in->overran)
		return false;
	step->size = in->at - start;
	if (in->is_vector || (in->map == 0 && describe_one_byte(in, step)) ||
	    (in->map == 1 && describe_after_0f(in, step)))
		return true;
	if (strchr("rxiI", shape))
		arch_step_forget(step, ours[in->reg]);
	if (strchr("exBZ", shape) && !in->is_memory)
		arch_step_forget(step, ours[in->rm]);
	return true;
}

bool arch_decode_x86_64(const uint8_t *code, size_t size, struct arch_step *step)
{
	const uint8_t *end = code + MIN(size, ARCH_LONGEST_INSTRUCTION);

	return decode(&(struct instruction){ .at = code, .end = end, .word = 8 }, step);
}

bool arch_decode_i386(const uint8_t *code, size_t size, struct arch_step *step)
{
	const uint8_t *end = code + MIN(size, ARCH_LONGEST_INSTRUCTION);

	return decode(&(struct instruction){ .at = code, .end = end, .word = 4 }, step);
}
