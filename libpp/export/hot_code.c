/* Sums one binary's samples by function, address and call. */
#include "libpp/export/hot_code.h"

#include <ctype.h>

#include "libpp/profile/names.h"

struct gatherer {
	struct pp_hot_code *code;
	uint32_t *places; /* by symbol: its function's index + 1, or 0 */
	double weight_of_go;
};

/* The weight of one sample at the highest rate. */
static double least_period(const struct pp_hot_code *code)
{
	double least = 0;

	vec_for_each(column, &code->selection->columns) {
		double period = (double)column->total.weight / MAX(column->total.samples, 1);

		if (pp_hot_code_counts(code, column->event) && (!least || period < least))
			least = period;
	}
	return least ?: 1;
}

/* NULL if @location is in no function that is exported. The next call may move the result. */
static struct pp_hot_function *function_of(struct gatherer *gatherer,
					   const struct pp_location *location)
{
	struct pp_hot_code *code = gatherer->code;
	const struct pp_symbol *symbol = location->symbol;
	uint32_t *place = &gatherer->places[symbol->index];

	if (location->image != code->image || !location->has_address || !symbol->function ||
	    !pp_selection_has_symbol(code->selection, symbol))
		return NULL;
	if (!*place) {
		if (sym_go_describes(code->binary, symbol->address))
			return NULL;
		must_push(&code->functions, (struct pp_hot_function){ .symbol = symbol });
		*place = code->functions.count;
	}
	return &code->functions.items[*place - 1];
}

static void add_hit(struct gatherer *gatherer, const struct pp_location *location, double weight)
{
	struct pp_hot_code *code = gatherer->code;
	struct pp_hot_function *function = function_of(gatherer, location);
	const struct pp_hit hit = { .address = pp_location_address(location), .weight = weight };

	if (function) {
		must_push(&function->hits, hit);
		function->weight += weight;
		code->weight += weight;
	} else if (location->image == code->image && sym_go_describes(code->binary, hit.address)) {
		gatherer->weight_of_go += weight;
	}
}

static void add_call(struct gatherer *gatherer, const struct pp_frame *callee, double weight)
{
	const struct pp_location *site = callee->caller->location;
	struct pp_hot_function *function = function_of(gatherer, site);

	if (!function)
		return;
	function->weight_beneath += weight;
	/* Otherwise an interrupt or a signal came between. */
	if (site->is_return)
		must_push(&function->calls,
			  (struct pp_hot_call){ .return_address = site->address,
						.callee = callee->location->symbol,
						.weight = weight });
}

static void add_samples(struct gatherer *gatherer)
{
	const struct pp_hot_code *code = gatherer->code;
	const struct pp_profile *profile = code->selection->profile;
	AUTO_FREE double *beneath = must_allocate(double, profile->frames.count);
	double period = least_period(code);

	vec_for_each(sample, &code->selection->samples)
		if (pp_hot_code_counts(code, sample->context->event))
			beneath[sample->frame->index] += sample->count.weight / period;
	vec_for_each(frame, &profile->frames)
		if (beneath[(*frame)->index])
			add_hit(gatherer, (*frame)->location, beneath[(*frame)->index]);
	/* Backwards, every callee is met before its caller. */
	for (size_t i = profile->frames.count; i--;) {
		const struct pp_frame *frame = profile->frames.items[i];

		if (frame->caller && beneath[i]) {
			beneath[frame->caller->index] += beneath[i];
			add_call(gatherer, frame, beneath[i]);
		}
	}
}

static int compare_hits(const void *a, const void *b)
{
	return COMPARE(((const struct pp_hit *)a)->address, ((const struct pp_hit *)b)->address);
}

static void merge_hits(struct pp_hot_function *function)
{
	struct pp_hit *merged = function->hits.items;
	size_t count = 0;

	vec_sort(&function->hits, compare_hits);
	vec_for_each(hit, &function->hits) {
		if (count && merged[count - 1].address == hit->address)
			merged[count - 1].weight += hit->weight;
		else
			merged[count++] = *hit;
	}
	function->hits.count = count;
}

static int compare_calls(const void *left, const void *right)
{
	const struct pp_hot_call *a = left, *b = right;

	if (a->return_address != b->return_address)
		return COMPARE(a->return_address, b->return_address);
	return COMPARE(a->callee->index, b->callee->index);
}

static void merge_calls(struct pp_hot_function *function)
{
	struct pp_hot_call *last = function->calls.items;

	if (!last)
		return;
	vec_sort(&function->calls, compare_calls);
	for (size_t i = 1; i < function->calls.count; i++) {
		const struct pp_hot_call *call = &function->calls.items[i];

		if (compare_calls(last, call))
			*++last = *call;
		else
			last->weight += call->weight;
	}
	function->calls.count = last + 1 - function->calls.items;
}

static int compare_functions(const void *left, const void *right)
{
	const struct pp_hot_function *a = left, *b = right;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	if (a->weight_beneath != b->weight_beneath)
		return COMPARE(b->weight_beneath, a->weight_beneath);
	return COMPARE(a->symbol->address, b->symbol->address);
}

static int explain_no_names(const struct pp_hot_code *code, struct error *err)
{
	error_format(err, 0, "%s has no symbols for the code that was sampled", code->image->name);
	error_remedy(err, "Build it with -g and link it without -s; if it is stripped afterwards, "
			  "keep its debug file.");
	return -ENODATA;
}

int pp_hot_code_gather(struct pp_hot_code *code, const struct pp_selection *selection,
		       struct error *err)
{
	AUTO_FREE uint32_t *places = must_allocate(uint32_t, pp_symbol_count(selection->profile));
	struct gatherer gatherer = { .code = code, .places = places };
	int ret;

	*code = (struct pp_hot_code){ .selection = selection };
	ret = pp_hot_code_choose(code, err);
	if (ret)
		return ret;
	add_samples(&gatherer);
	if (gatherer.weight_of_go && !code->weight) {
		error_format(err, 0, "%s is Go, whose compiler has no use for this format",
			     code->image->name);
		error_remedy(err, "Export --to=pprof, for `go build -pgo=FILE`.");
		return -EINVAL;
	}
	if (gatherer.weight_of_go)
		pp_note(selection->notes, "Go's functions are left out: --to=pprof is for those");
	if (!code->weight)
		return explain_no_names(code, err);
	vec_for_each(function, &code->functions) {
		merge_hits(function);
		merge_calls(function);
	}
	vec_sort(&code->functions, compare_functions);
	return 0;
}

void pp_hot_code_free(struct pp_hot_code *code)
{
	vec_for_each(function, &code->functions) {
		vec_free(&function->hits);
		vec_free(&function->calls);
	}
	vec_free(&code->functions);
}

bool pp_name_fits_a_line(const char *name)
{
	if (!*name || *name == '#' || *name == ' ')
		return false;
	for (; *name; name++)
		if (iscntrl((unsigned char)*name))
			return false;
	return true;
}

const struct sym_entry *pp_hot_function_entry(const struct pp_hot_function *function,
					      const struct sym_entries *entries,
					      const struct sym_entry *entry)
{
	uint64_t address = function->symbol->address;

	entry = entry ? entry + 1 : sym_entries_find(entries, address);
	for (; entry && entry < entries->items + entries->count; entry++) {
		if (entry->address != address)
			break;
		if (entry->is_code && pp_name_fits_a_line(entry->name))
			return entry;
	}
	return NULL;
}

int pp_hot_code_entries(const struct pp_hot_code *code, struct sym_entries *entries,
			struct error *err)
{
	must(sym_entries_read(code->binary, entries));
	vec_for_each(function, &code->functions)
		if (function->weight && pp_hot_function_entry(function, entries, NULL))
			return 0;
	return explain_no_names(code, err);
}
