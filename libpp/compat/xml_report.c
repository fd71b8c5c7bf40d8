/* opreport --xml: the samples, and the tables that they refer to. */
#include "libpp/compat/layout.h"
#include "libpp/compat/xml.h"

/* What an idref stands for. Eclipse takes all the details of an id as one symbol's, so with
 * --details each row has an id of its own.
 */
struct referent {
	const struct pp_symbol *symbol;
	struct pp_row *row;
};

struct writer {
	struct pp_xml xml;
	const struct pp_report *report;
	size_t columns;
	const struct pp_count *totals;
	struct pp_count *sum; /* scratch: one for each column */
	struct intern referents;
};

static void start_symbol(struct writer *writer, const struct pp_symbol *symbol, struct pp_row *row)
{
	const struct referent referent = { .symbol = symbol, .row = row };
	uint32_t id = 0;

	must(intern_add(&writer->referents, &referent, sizeof(referent), &id));
	pp_xml_start(&writer->xml, "symbol");
	pp_xml_set_number(&writer->xml, "idref", id);
}

static void start_named(struct writer *writer, const char *element, const struct pp_image *image)
{
	pp_xml_start(&writer->xml, element);
	pp_xml_set(&writer->xml, "name", image->name);
}

static bool is_own(const struct pp_entry *entry)
{
	return entry->image->name == entry->application->name;
}

/* @other is NULL for the own samples of @vertex. */
static void put_neighbour(struct writer *writer, const struct pp_vertex *vertex,
			  const struct pp_vertex *other, const struct pp_count *counts)
{
	const struct pp_symbol *symbol = (other ?: vertex)->symbol;
	bool is_in_module = vertex->symbol->image->name != vertex->application->name;

	if (is_in_module)
		start_named(writer, "module", symbol->image);
	start_symbol(writer, symbol, NULL);
	if (!other)
		pp_xml_set(&writer->xml, "self", "true");
	pp_xml_put_counts(&writer->xml, counts);
	pp_xml_end(&writer->xml);
	if (is_in_module)
		pp_xml_end(&writer->xml);
}

static void put_neighbours(struct writer *writer, const struct pp_vertex *vertex)
{
	pp_xml_start(&writer->xml, "callers");
	vec_for_each(arc, &vertex->callers)
		put_neighbour(writer, vertex, (*arc)->caller, (*arc)->counts);
	pp_xml_end(&writer->xml);
	pp_xml_start(&writer->xml, "callees");
	vec_for_each(arc, &vertex->callees)
		put_neighbour(writer, vertex, (*arc)->callee, (*arc)->counts);
	put_neighbour(writer, vertex, NULL, vertex->counts);
	pp_xml_end(&writer->xml);
}

static void put_symbol(struct writer *writer, const struct pp_entry *entry)
{
	const struct pp_report *report = writer->report;
	struct pp_row *row = report->details ? (struct pp_row *)entry->item : NULL;

	if (!pp_counts_reach(entry->counts, writer->totals, writer->columns, report->threshold))
		return;
	start_symbol(writer, entry->symbol, row);
	if (row) {
		pp_xml_set_number(&writer->xml, "detaillo", 0);
		pp_xml_set_number(&writer->xml, "detailhi", row->rows.count - 1);
	}
	if (report->callgraph)
		put_neighbours(writer, entry->item);
	pp_xml_put_counts(&writer->xml, entry->counts);
	pp_xml_end(&writer->xml);
}

/* Writes the count and symbols of the image that @first is in, and returns the entry after them. */
static const struct pp_entry *put_image(struct writer *writer, const struct pp_entry *first,
					const struct pp_entry *end)
{
	const struct pp_entry *next = first;

	memset(writer->sum, 0, writer->columns * sizeof(*writer->sum));
	for (; next < end && next->image->name == first->image->name; next++)
		pp_counts_add(writer->sum, next->counts, writer->columns);
	pp_xml_put_counts(&writer->xml, writer->sum);
	for (; first < next; first++)
		put_symbol(writer, first);
	return next;
}

static void put_modules(struct writer *writer, const struct pp_entry *entry,
			const struct pp_entry *end)
{
	while (entry < end) {
		start_named(writer, "module", entry->image);
		entry = put_image(writer, entry, end);
		pp_xml_end(&writer->xml);
	}
}

static int compare_in_application(const void *a, const void *b)
{
	const struct pp_entry *x = a, *y = b;

	if (x->image->name != y->image->name)
		return strcmp(x->image->name, y->image->name);
	if (x->counts[0].weight != y->counts[0].weight)
		return COMPARE(y->counts[0].weight, x->counts[0].weight);
	return COMPARE(x->symbol->index, y->symbol->index);
}

/* Eclipse shows only the first binary, so that is the launched program or else the busiest. */
static int compare_entries(const void *a, const void *b, void *leader)
{
	const struct pp_entry *x = a, *y = b;

	if (x->application->name != y->application->name) {
		if (x->application->name == leader || y->application->name == leader)
			return x->application->name == leader ? -1 : 1;
		return strcmp(x->application->name, y->application->name);
	}
	if (is_own(x) != is_own(y))
		return is_own(x) ? -1 : 1;
	return compare_in_application(a, b);
}

static const struct pp_entry *application_end(const struct pp_entry *first,
					      const struct pp_entries *entries)
{
	const struct pp_entry *end = first;

	while (end < entries->items + entries->count &&
	       end->application->name == first->application->name)
		end++;
	return end;
}

/* @entries are sorted by application. The kernel leads only if it is alone. */
static const char *find_leader(const struct pp_profile *profile, const struct pp_entries *entries)
{
	const char *busiest = NULL;
	uint64_t most = 0;

	for (const struct pp_entry *entry = entries->items;
	     entry < entries->items + entries->count;) {
		const struct pp_image *application = entry->application;
		const struct pp_entry *end = application_end(entry, entries);
		uint64_t samples = 0;

		if (profile->launched && profile->launched->name == application->name)
			return application->name;
		for (; entry < end; entry++)
			if (application->record.kind == DB_IMAGE_FILE)
				samples += pp_count_shown(entry->counts[0]);
		if (samples > most)
			busiest = application->name;
		most = MAX(most, samples);
	}
	return busiest;
}

static void put_binaries(struct writer *writer, struct pp_entries *entries)
{
	const struct pp_entry *entry = entries->items;

	if (!entries->count)
		return;
	qsort_r(entries->items, entries->count, sizeof(*entry), compare_entries, NULL);
	qsort_r(entries->items, entries->count, sizeof(*entry), compare_entries,
		(void *)find_leader(writer->report->selection->profile, entries));
	while (entry < entries->items + entries->count) {
		const struct pp_entry *end = application_end(entry, entries);

		start_named(writer, "binary", entry->application);
		if (is_own(entry))
			entry = put_image(writer, entry, end);
		else if (writer->report->details) /* or Eclipse takes a module's count for its */
			pp_xml_put_count(&writer->xml, 0, 0);
		put_modules(writer, entry, end);
		pp_xml_end(&writer->xml);
		entry = end;
	}
}

static int compare_tasks(const void *a, const void *b)
{
	const struct pp_context *x = (*(struct pp_row **)a)->sample->context;
	const struct pp_context *y = (*(struct pp_row **)b)->sample->context;

	if (x->pid != y->pid)
		return COMPARE(x->pid, y->pid);
	return COMPARE(x->tid, y->tid);
}

static void set_task(struct writer *writer, const char *attribute, uint32_t id)
{
	if (id == DB_ANY)
		pp_xml_set(&writer->xml, attribute, "all");
	else
		pp_xml_set_number(&writer->xml, attribute, id);
}

static void put_thread(struct writer *writer, const struct pp_row *thread)
{
	struct pp_entries entries = pp_entries_of_rows(writer->report, thread, 0);

	vec_sort(&entries, compare_in_application);
	pp_xml_start(&writer->xml, "thread");
	set_task(writer, "tid", thread->sample->context->tid);
	pp_xml_put_counts(&writer->xml, thread->counts);
	put_modules(writer, entries.items, entries.items + entries.count);
	pp_xml_end(&writer->xml);
	vec_free(&entries);
}

static void put_process(struct writer *writer, struct pp_row *process)
{
	vec_sort(&process->rows, compare_tasks);
	pp_xml_start(&writer->xml, "process");
	set_task(writer, "pid", process->sample->context->pid);
	pp_xml_set(&writer->xml, "name", process->sample->context->executable->name);
	vec_for_each(thread, &process->rows)
		pp_xml_put_counts(&writer->xml, (*thread)->counts);
	vec_for_each(thread, &process->rows)
		put_thread(writer, *thread);
	pp_xml_end(&writer->xml);
}

static void put_symbol_data(struct writer *writer, uint32_t id, const struct referent *referent)
{
	const struct pp_symbol *symbol = referent->symbol;
	struct sym_line line = { 0 };

	if (writer->report->debug_info)
		line = pp_symbol_line(symbol);
	pp_xml_start(&writer->xml, "symboldata");
	pp_xml_set_number(&writer->xml, "id", id);
	pp_xml_set(&writer->xml, "name", symbol->name);
	if (line.file) {
		pp_xml_set(&writer->xml, "file", line.file);
		pp_xml_set_number(&writer->xml, "line", line.line);
	}
	pp_xml_set_address(&writer->xml, "startingaddr", symbol->address);
	pp_xml_end(&writer->xml);
}

static void put_detail(struct writer *writer, size_t id, const struct pp_row *detail)
{
	const struct pp_location *location = pp_row_location(detail);
	struct sym_line line = { 0 };

	if (writer->report->debug_info || !pp_location_is_in_code(location))
		line = pp_location_line(location);
	pp_xml_start(&writer->xml, "detaildata");
	pp_xml_set_number(&writer->xml, "id", id);
	pp_xml_set_address(&writer->xml, "vmaoffset", location->address);
	if (line.file && line.file != pp_symbol_line(location->symbol).file)
		pp_xml_set(&writer->xml, "file", line.file);
	if (line.file)
		pp_xml_set_number(&writer->xml, "line", line.line);
	pp_xml_put_counts(&writer->xml, detail->counts);
	pp_xml_end(&writer->xml);
}

static void put_details(struct writer *writer, uint32_t id, const struct referent *referent)
{
	struct pp_rows *details = &referent->row->rows;

	vec_sort(details, pp_row_compare_address);
	pp_xml_start(&writer->xml, "symboldetails");
	pp_xml_set_number(&writer->xml, "id", id);
	for (size_t i = 0; i < details->count; i++)
		put_detail(writer, i, details->items[i]);
	pp_xml_end(&writer->xml);
}

static void put_bytes(struct writer *writer, uint32_t id, const struct referent *referent)
{
	const struct pp_symbol *symbol = referent->symbol;
	const uint8_t *code = symbol->function ? sym_code_at(symbol->image->binary, symbol->address,
							     symbol->size) :
						 NULL;

	if (!code || symbol->size > INT32_MAX)
		return;
	pp_xml_start(&writer->xml, "bytes");
	pp_xml_set_number(&writer->xml, "id", id);
	pp_xml_put_hex(&writer->xml, code, symbol->size);
	pp_xml_end(&writer->xml);
}

static void put_table(struct writer *writer, const char *element,
		      void (*put)(struct writer *, uint32_t, const struct referent *))
{
	pp_xml_start(&writer->xml, element);
	for (uint32_t id = 0; id < intern_count(&writer->referents); id++)
		put(writer, id, intern_key(&writer->referents, id));
	pp_xml_end(&writer->xml);
}

static void put_tables(struct writer *writer)
{
	put_table(writer, "symboltable", put_symbol_data);
	if (writer->report->details) {
		put_table(writer, "detailtable", put_details);
		put_table(writer, "bytestable", put_bytes);
	}
}

static void put_graph(struct writer *writer)
{
	struct pp_graph graph = pp_graph_build(writer->report->selection, PP_BY_SYMBOL);
	struct pp_entries entries = pp_entries_of_graph(writer->report, &graph);
	AUTO_FREE struct pp_count *chosen = must_allocate(struct pp_count, writer->columns);

	vec_for_each(entry, &entries)
		pp_counts_add(chosen, entry->counts, writer->columns);
	writer->totals = chosen;
	put_binaries(writer, &entries);
	put_tables(writer);
	vec_free(&entries);
	pp_graph_free(&graph);
}

static void put_by_binary(struct writer *writer)
{
	const struct pp_report *report = writer->report;
	AUTO_ROWS struct pp_row *root = pp_group(
		&(struct pp_query){ .selection = report->selection,
				    .levels = { PP_KEYS("application,function"),
						report->details ? PP_KEYS("detail") : NULL } });
	struct pp_entries entries = pp_entries_of_rows(report, root, 0);

	writer->totals = root->counts;
	put_binaries(writer, &entries);
	put_tables(writer);
	vec_free(&entries);
}

static void put_by_task(struct writer *writer)
{
	const struct pp_report *report = writer->report;
	AUTO_ROWS struct pp_row *root = pp_group(&(struct pp_query){
		.selection = report->selection,
		.levels = { PP_KEYS("pid,process"), PP_KEYS("tid"), PP_KEYS("function"),
			    report->details ? PP_KEYS("detail") : NULL } });

	writer->totals = root->counts;
	vec_sort(&root->rows, compare_tasks);
	vec_for_each(process, &root->rows)
		put_process(writer, *process);
	put_tables(writer);
}

int pp_report_xml(struct pp_report *report, struct error *err)
{
	size_t columns = report->selection->columns.count;
	AUTO_FREE struct pp_count *sum = must_allocate(struct pp_count, columns);
	struct writer writer = { .report = report, .columns = columns, .sum = sum };

	pp_xml_start_document(&writer.xml, report);
	if (report->callgraph)
		put_graph(&writer);
	else if (report->selection->profile->split & PP_SPLIT_PROCESS)
		put_by_task(&writer);
	else
		put_by_binary(&writer);
	intern_free(&writer.referents);
	return pp_xml_end_document(&writer.xml, err);
}
