/* Code is tried at every place where an instruction could begin. Only a reference to the very
 * address that is sought counts, so what is not an instruction does no harm.
 */
#include "libcollect/runtime/go/calls.h"

/* Functions that end in a jump to another are wrappers or small pieces of assembly. */
#define LONGEST_FORWARDER 256
#define MOST_JUMPS 2
#define MOST_JUMPS_TRIED 8
#define LONGEST_CALLER (64 << 10)
/* The linker puts a function's closures near it. */
#define NEIGHBOURS 16

struct scan {
	const struct go_machine *machine;
	uint8_t *bytes;
	size_t size;
	size_t at;
	uint64_t address;
};

/* Leaves scan->at just past the instruction's first byte, as it may be none. */
static bool next_reference(struct scan *scan, struct go_reference *reference, uint64_t *end)
{
	while (scan->at < scan->size) {
		uint64_t address = scan->address + scan->at;

		*reference = scan->machine->decode(scan->bytes + scan->at, scan->size - scan->at,
						   address);
		*end = address + reference->size;
		scan->at += scan->machine->alignment;
		if (reference->use != GO_USE_NONE)
			return true;
	}
	return false;
}

static struct scan scan_function(struct go_code *code, const struct gotable_function *function,
				 uint8_t *buffer, size_t room)
{
	size_t size = MIN(function->end - function->start, room);

	return (struct scan){ .machine = go_code_machine(code),
			      .bytes = buffer,
			      .size = go_code_read(code, function->start, buffer, size),
			      .address = function->start };
}

/* The other functions at whose starts @from has jumps. */
static size_t find_jumps(struct go_code *code, const struct gotable_function *from,
			 struct gotable_function found[MOST_JUMPS_TRIED])
{
	uint8_t buffer[LONGEST_FORWARDER];
	struct scan scan = scan_function(code, from, buffer, sizeof(buffer));
	struct go_reference jump;
	size_t count = 0;
	uint64_t end;

	while (count < MOST_JUMPS_TRIED && next_reference(&scan, &jump, &end))
		if (jump.use == GO_USE_JUMP &&
		    (jump.target < from->start || jump.target >= from->end) &&
		    gotable_function_at(go_code_table(code), jump.target, &found[count]) &&
		    found[count].start == jump.target)
			count++;
	return count;
}

static enum go_fit leads_to(struct go_code *code, const struct gotable_function *from,
			    uint64_t function, int jumps_left)
{
	/* Only assembly jumps through a pointer, as runtime.systemstack does if it need not switch. */
	enum go_fit best = from->flags & GOTABLE_ASSEMBLY ? GO_MAY_FIT : GO_FITS_NOT;
	struct gotable_function next[MOST_JUMPS_TRIED];
	size_t count;

	if (from->start == function)
		return GO_FITS;
	count = jumps_left ? find_jumps(code, from, next) : 0;
	for (size_t i = 0; i < count; i++) {
		enum go_fit fit = leads_to(code, &next[i], function, jumps_left - 1);

		best = MAX(best, fit);
	}
	return best;
}

enum go_fit go_calls_fit(struct go_code *code, const struct go_site *site, uint64_t function)
{
	struct gotable_function callee;

	if (site->callee == function)
		return GO_FITS;
	if (!site->callee || !gotable_function_at(go_code_table(code), site->callee, &callee))
		return GO_MAY_FIT;
	return leads_to(code, &callee, function, MOST_JUMPS);
}

/* One that captures nothing is a constant word that holds its code's address. */
static bool is_closure(struct go_code *code, uint64_t address, uint64_t closure)
{
	uint64_t word;

	if (address == closure)
		return true;
	return go_code_read(code, address, &word, sizeof(word)) == sizeof(word) && word == closure;
}

/* The call that follows the making of the closure. Failing that any call will do, if @is_entered. */
static struct go_caller find_call(struct go_code *code, const struct gotable_function *caller,
				  const struct go_gap *gap, bool is_entered)
{
	AUTO_FREE uint8_t *buffer = malloc(LONGEST_CALLER);
	struct go_caller found = { 0 };
	struct go_reference reference;
	bool has_closure = false;
	struct scan scan;
	uint64_t end;

	if (!buffer)
		return found;
	scan = scan_function(code, caller, buffer, LONGEST_CALLER);
	while (next_reference(&scan, &reference, &end)) {
		if (reference.use == GO_USE_ADDRESS && gap->closure &&
		    is_closure(code, reference.target, gap->closure))
			has_closure = true;
		if (reference.use != GO_USE_CALL || reference.target != gap->function)
			continue;
		if (has_closure)
			return (struct go_caller){ .pc = end, .is_return = true };
		if (found.pc)
			found = (struct go_caller){ .pc = caller->start };
		else
			found = (struct go_caller){ .pc = end, .is_return = true };
	}
	return is_entered ? found : (struct go_caller){ 0 };
}

static struct go_caller find_in_entered(struct go_code *code, const struct go_gap *gap)
{
	struct gotable_function entered, next[MOST_JUMPS_TRIED];
	struct go_caller found = { 0 };

	if (!gotable_function_at(go_code_table(code), gap->entered, &entered))
		return found;
	found = find_call(code, &entered, gap, true);
	if (!found.pc && find_jumps(code, &entered, next) == 1)
		found = find_call(code, next, gap, true);
	return found;
}

/* The one function near the closure that makes it and hands it over. */
static struct go_caller find_maker(struct go_code *code, const struct go_gap *gap)
{
	const struct gotable *table = go_code_table(code);
	struct gotable_function closure, near;
	struct go_caller found = { 0 };

	if (!gotable_function_at(table, gap->closure, &closure))
		return found;
	for (int distance = -NEIGHBOURS; distance <= NEIGHBOURS; distance++) {
		struct go_caller caller;

		if (!gotable_function(table, closure.index + distance, &near))
			continue;
		caller = find_call(code, &near, gap, false);
		if (caller.pc && found.pc)
			return (struct go_caller){ 0 };
		if (caller.pc)
			found = caller;
	}
	return found;
}

struct go_caller go_calls_fill(struct go_code *code, const struct go_gap *gap)
{
	return gap->entered ? find_in_entered(code, gap) : find_maker(code, gap);
}
