/* usage: deduced_rules FILE...
 * Holds the rules that are worked out from each file's code against those that its compiler wrote,
 * at every instruction of every function that has a symbol. Prints the counts as JSON.
 */
#include <stdio.h>

#include "libimage/cfi/internal.h"

struct counts {
	unsigned long functions;
	unsigned long misread; /* functions whose instructions do not end where they do */
	unsigned long same;
	unsigned long other_base; /* both may be right */
	unsigned long none;
	unsigned long different;
};

/* In terms of a register, whichever way the rule puts it. */
static struct cfi_value return_address(const struct cfi_rule *rule)
{
	struct cfi_value value = rule->values[0];

	if (value.base == CFI_CFA) {
		value.base = rule->cfa.base;
		value.offset += rule->cfa.offset;
	}
	value.load = value.load || value.then_load;
	return value;
}

static unsigned long *verdict(struct counts *counts, const struct cfi_rule *written,
			      const struct cfi_rule *deduced)
{
	struct cfi_value truth = return_address(written), guess = return_address(deduced);

	if (deduced->kind == CFI_NONE)
		return &counts->none;
	if (written->cfa.base != deduced->cfa.base || written->cfa.load || deduced->cfa.load)
		return &counts->other_base;
	if (written->cfa.offset != deduced->cfa.offset)
		return &counts->different;
	/* For a while it is both in a register and on the stack. */
	if (truth.base != guess.base)
		return &counts->other_base;
	return truth.offset == guess.offset ? &counts->same : &counts->different;
}

static void compare(struct cfi_table *table, uint64_t address, bool is_return,
		    struct counts *counts)
{
	union cfi_any_rule written = { 0 }, deduced = { 0 };
	unsigned long *count;

	cfi_describe_written(table, is_return ? address - 1 : address, &written.rule);
	if (written.rule.kind != CFI_CALL)
		return;
	cfi_deduce(table, address, is_return, &deduced.rule);
	count = verdict(counts, &written.rule, &deduced.rule);
	++*count;
	if (count == &counts->different)
		fprintf(stderr, "%#lx%s: the frame has %d bytes, not %d\n", address,
			is_return ? " after a call" : "", written.rule.cfa.offset,
			deduced.rule.cfa.offset);
}

static void check_function(struct cfi_table *table, struct image_start function,
			   struct counts *counts)
{
	uint64_t at = function.address, end = at + function.size;
	struct arch_step step;

	for (; at < end && cfi_code_step(table, at, &step); at += step.size) {
		if (!(step.traits & ARCH_TRAIT_NOP))
			compare(table, at, false, counts);
		if (step.control == ARCH_CONTROL_CALL && table->frames->record != ARCH_BACK_CHAIN)
			compare(table, at + step.size, true, counts);
	}
	counts->functions++;
	if (at != end) {
		fprintf(stderr, "%#lx: the function at %#lx is misread\n", at, function.address);
		counts->misread++;
	}
}

static int check_file(const char *path, struct counts *counts)
{
	struct cfi_table *table;
	struct image *image;
	struct error err;
	uint64_t last = 0;

	if (image_open(&image, path, &err) || cfi_table_load(&table, image, &err) || !table->frames)
		return -1;
	cfi_code_function(table, 0);
	vec_for_each(function, &table->starts) {
		if (!function->size || function->address == last)
			continue;
		check_function(table, *function, counts);
		last = function->address;
	}
	cfi_table_free(table);
	image_close(image);
	return 0;
}

int main(int argc, char **argv)
{
	struct counts counts = { 0 };

	for (int i = 1; i < argc; i++) {
		if (check_file(argv[i], &counts)) {
			fprintf(stderr, "%s is no ELF file of this machine\n", argv[i]);
			return 1;
		}
	}
	printf("{\"functions\": %lu, \"misread\": %lu, \"same\": %lu, \"other_base\": %lu, "
	       "\"none\": %lu, \"different\": %lu}\n",
	       counts.functions, counts.misread, counts.same, counts.other_base, counts.none,
	       counts.different);
	return 0;
}
