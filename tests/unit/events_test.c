/* Event specifications resolve to the encodings that the kernel's header and vendors' manuals give. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>

#include "events/catalog.h"
#include "libutil/file.h"
#include "libutil/text.h"

static char scratch[] = "/tmp/events-test-XXXXXX";
static struct event_catalog *catalog;
static struct event_list events;
static struct error err;

static void put(const char *path, const char *text)
{
	AUTO_FREE char *folder = strndup(path, strrchr(path, '/') - path);
	FILE *out;

	assert_int_equal(file_make_dirs(folder, 0777, &err), 0);
	out = fopen(path, "we");
	assert_non_null(out);
	fprintf(out, "%s\n", text);
	fclose(out);
}

/* Three machines, as sysfs shows them: one with no PMU, a plain one and a hybrid one. */
static int make_machines(void **state)
{
	static const char *const files[][2] = {
		{ "none/software/type", "1" },
		{ "plain/cpu/type", "4" },
		{ "plain/cpu/caps/max_precise", "3" },
		{ "plain/cpu/format/event", "config:0-7,32-35" },
		{ "plain/cpu/format/umask", "config:8-15" },
		{ "plain/cpu/format/inv", "config:23" },
		{ "plain/cpu/format/ldlat", "config1:0-15" },
		{ "plain/cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3" },
		{ "plain/cpu/events/mem-loads.unit", "loads" },
		{ "plain/power/type", "17" },
		{ "plain/power/cpumask", "0,32" },
		{ "plain/power/format/event", "config:0-7" },
		{ "plain/power/events/energy-pkg", "event=0x02" },
		{ "hybrid/cpu_core/type", "4" },
		{ "hybrid/cpu_core/cpus", "0-3" },
		{ "hybrid/cpu_core/caps/max_precise", "3" },
		{ "hybrid/cpu_core/events/both", "config=1" },
		{ "hybrid/cpu_core/events/big-only", "config=7" },
		{ "hybrid/cpu_atom/type", "8" },
		{ "hybrid/cpu_atom/cpus", "4-5" },
		{ "hybrid/cpu_atom/caps/max_precise", "0" },
		{ "hybrid/cpu_atom/events/both", "config=2" },
		{ "tracing/sched/sched_switch/id", "316" },
	};

	if (!mkdtemp(scratch) || chdir(scratch))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		put(files[i][0], files[i][1]);
	return 0;
}

static int remove_machines(void **state)
{
	event_list_free(&events);
	event_catalog_close(catalog);
	return chdir("/") || file_remove_tree(AT_FDCWD, scratch, &err);
}

static void use(struct event_machine machine)
{
	event_catalog_close(catalog);
	catalog = NULL;
	assert_int_equal(event_catalog_open(&catalog, &machine, &err), 0);
}

static void use_machine(const char *name)
{
	use((struct event_machine){ .pmu_dir = name, .tracepoint_dir = "tracing" });
}

static void use_model(const char *type)
{
	use((struct event_machine){ .cpu_type = type });
	if (!event_catalog_has_vendor_events(catalog)) {
		print_message("this architecture's libpfm4 has no table for %s\n", type);
		skip();
	}
}

static int try_as(const char *specs, enum event_use how)
{
	event_list_free(&events);
	return event_catalog_parse(catalog, &events, specs, how, &err);
}

static const struct event *parsed_as(const char *specs, enum event_use how)
{
	if (try_as(specs, how))
		fail_msg("%s: %s", specs, err.text);
	return events.items;
}

static const struct event *parsed(const char *specs)
{
	return parsed_as(specs, EVENT_SAMPLING);
}

static void assert_spec(const char *typed, enum event_use how, const char *wanted)
{
	AUTO_FREE char *spec = event_spec(parsed_as(typed, how));

	assert_string_equal(spec, wanted);
}

static void assert_encodes(const char *spec, uint32_t type, uint64_t config)
{
	const struct event *event = parsed(spec);

	assert_int_equal(event->encodings.count, 1);
	if (event->encodings.items->type != type || event->encodings.items->config != config)
		fail_msg("%s is type %u, config %#jx", spec, event->encodings.items->type,
			 (uintmax_t)event->encodings.items->config);
}

static void assert_refused(const char *spec, const char *words)
{
	if (!try_as(spec, EVENT_SAMPLING))
		fail_msg("%s was accepted", spec);
	if (!strstr(err.text, words) && !strstr(err.remedy, words))
		fail_msg("%s: \"%s. %s\" lacks \"%s\"", spec, err.text, err.remedy, words);
}

static void assert_survives_saving(const char *typed)
{
	struct event_encoding first = parsed(typed)->encodings.items[0];
	AUTO_FREE char *saved = event_spec(events.items);

	assert_encodes(saved, first.type, first.config);
	assert_int_equal(events.items->encodings.items->config1, first.config1);
}

static void every_form_of_specification(void **state)
{
	use_machine("none");
	assert_spec("default", EVENT_SAMPLING, "cpu-clock:1000000:0:1:1");
	assert_spec(" CPU-Clock:10000\r\n", EVENT_SAMPLING, "cpu-clock:10000:0:1:1");
	assert_spec("page-faults:1:0x0:0", EVENT_SAMPLING, "page-faults:1:0:0:1");
	assert_spec("cpu-clock:::1:0", EVENT_SAMPLING, "cpu-clock:1000000:0:1:0");
	assert_spec("cpu-clock:60000:0::0:1", EVENT_SAMPLING, "cpu-clock:60000:0:0:1");
	assert_spec("faults:0:0:1", EVENT_COUNTING, "faults:0:0:0:1");
	assert_spec("cpu-clock:5:0:1:0", EVENT_COUNTING, "cpu-clock:0:0:1:0");
	assert_true(parsed("task-clock, cs")->is_clock);
	assert_false(events.items[1].is_clock);
}

static void mistakes_are_explained(void **state)
{
	use_machine("none");
	assert_refused("cpu-clock:9999", "minimum of 10000");
	assert_refused("cpu-clock:-1", "whole number");
	assert_refused("cpu-clock:99999999999999999999", "the count");
	assert_refused("cpu-clock:10000:1", "no unit mask 1");
	assert_refused("cpu-clock:10000:0:2", "kernel field");
	assert_refused("cpu-clock:10000:0:0:0", "both 0");
	assert_refused("cpu-clock:10000:0:0:1:1:1", "too many fields");
	assert_refused("cpu-clock,", "name is missing");
	assert_refused("cs,cs", "distinct");
	assert_refused("cs:1,cs:2,cs:3,cs:4,cs:5,cs:6,cs:7,cs:8,cs:9", "at most 8");
	assert_refused("pagefaults", "Nearest: page-faults");
	assert_refused("instrutions", "Nearest: instructions");
	assert_refused("cycles", "Use cpu-clock");
	assert_refused("CPU_CLK_UNHALTED:100000", "Use cpu-clock");
}

static void generic_raw_and_alias_events(void **state)
{
	use_machine("plain");
	assert_encodes("default", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	assert_encodes("Branch-Misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	assert_encodes("major-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	assert_encodes("dtlb-store-misses", PERF_TYPE_HW_CACHE,
		       PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
			       PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	assert_encodes("r01C4", PERF_TYPE_RAW, 0x1c4);
	assert_encodes("0x76", PERF_TYPE_RAW, 0x76);
	assert_encodes("INST_RETIRED_ANY_P", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
}

static void only_sampling_asks_for_precision(void **state)
{
	struct perf_event_attr attr;

	use_machine("plain");
	parsed("cycles::0:0:1");
	event_fill_attr(events.items, events.items->encodings.items, &attr);
	assert_int_equal(attr.precise_ip, 2);
	assert_true(attr.exclude_kernel && !attr.exclude_user);
	parsed_as("cycles", EVENT_COUNTING);
	event_fill_attr(events.items, events.items->encodings.items, &attr);
	assert_int_equal(attr.precise_ip, 0);
}

static void sysfs_events_and_terms(void **state)
{
	use_machine("plain");
	assert_encodes("MEM-LOADS", 4, 0x1cd);
	assert_int_equal(events.items->encodings.items->config1, 3);
	assert_int_equal(parsed("cpu/mem-loads,ldlat=30/:5000")->encodings.items->config1, 30);
	assert_encodes("cpu/event=0x28f,umask=3,inv/", 4, 0x20080038f);
	assert_spec("Power/Energy-Pkg/", EVENT_COUNTING, "power/energy-pkg/:0:0:1:1");
	assert_true(events.items->encodings.items->is_uncore);
	assert_true(id_list_has(&events.items->encodings.items->cpus, 32));
	assert_refused("cpu/umask=256/", "only 8 bits");
	assert_refused("cpu/evnt=1/", "no event or term \"evnt\"");
	assert_refused("cpu/event=1", "PMU/TERMS/");
}

static void tracepoints(void **state)
{
	use_machine("none");
	assert_encodes("sched:sched_switch", PERF_TYPE_TRACEPOINT, 316);
	assert_spec("SCHED:Sched_Switch:5:0:1:0", EVENT_SAMPLING, "sched:sched_switch:5:0:1:0");
	assert_refused("sched:sched_swich", "Nearest: sched:sched_switch");
	use((struct event_machine){ .pmu_dir = "none", .tracepoint_dir = "absent" });
	assert_refused("sched:sched_switch", "mount -t tracefs");
}

static void a_hybrid_cpu_has_an_encoding_for_each_kind_of_core(void **state)
{
	const struct event_encoding *kinds;

	use_machine("hybrid");
	kinds = parsed("instructions")->encodings.items;
	assert_int_equal(events.items->encodings.count, 2);
	assert_int_equal(kinds[0].config, 8ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_true(kinds[0].cpus.count == 2 && id_list_has(&kinds[0].cpus, 5) &&
		    !kinds[0].precise);
	assert_int_equal(kinds[1].config, 4ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	assert_true(kinds[1].cpus.count == 4 && id_list_has(&kinds[1].cpus, 0) && kinds[1].precise);
	kinds = parsed("both")->encodings.items;
	assert_true(kinds[0].type == 8 && kinds[0].config == 2 && kinds[1].type == 4 &&
		    kinds[1].config == 1);
	assert_encodes("big-only", 4, 7);
	assert_int_equal(events.items->encodings.items->cpus.count, 4);
	assert_encodes("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	assert_int_equal(events.items->encodings.items->cpus.count, 0);
}

/* The selector is event | umask << 8 | invert << 23 | threshold << 24. */
static void intel_models(void **state)
{
	use_model("i386/haswell");
	assert_spec("cpu_clk_unhalted:100000:0:1:1", EVENT_SAMPLING,
		    "CPU_CLK_UNHALTED:100000:0:1:1");
	assert_encodes("CPU_CLK_UNHALTED:100000:0x1", PERF_TYPE_RAW, 0x013c);
	assert_encodes("mem_load_uops_retired:10000:l3_miss", PERF_TYPE_RAW, 0x20d1);
	assert_encodes("UOPS_ISSUED::stall_cycles", PERF_TYPE_RAW, 0x0180010e);
	assert_encodes("UOPS_ISSUED:60000:1:stall_cycles:1:1", PERF_TYPE_RAW, 0x0180010e);
	assert_encodes("uops_issued.any.c=2", PERF_TYPE_RAW, 0x0200010e);
	assert_refused("UOPS_ISSUED:100000:0x30", "Give one of");
	assert_refused("UOPS_ISSUED:100000:any.slow_lea", "--describe UOPS_ISSUED");
	assert_refused("UOPS_ISSUED.ANY.u", "last two fields");
	assert_refused("uops_isued", "Nearest: UOPS_ISSUED");
	use_model("i386/icelake");
	assert_encodes("TOPDOWN.SLOTS_P", PERF_TYPE_RAW, 0x01a4);
	assert_encodes("icl::BR_MISP_RETIRED:10007:COND", PERF_TYPE_RAW, 0x11c5);
	assert_encodes("PM_RUN_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
}

static int count_masks_numbered_4(const struct event_info *info, void *count, struct error *error)
{
	vec_for_each(mask, &info->masks)
		if (mask->value == 4)
			++*(int *)count;
	return 0;
}

/* Debian 12's libpfm4 gives two of its masks that number. Later ones keep it for SLOTS. */
static bool topdown_4_is_ambiguous(void)
{
	int count = 0;

	assert_int_equal(
		event_catalog_describe(catalog, "TOPDOWN", count_masks_numbered_4, &count, &err),
		0);
	return count > 1;
}

static void no_mask_is_chosen_by_its_position(void **state)
{
	use_model("i386/icelake");
	assert_encodes("INST_RETIRED", PERF_TYPE_RAW, 0xc0);
	assert_encodes("BR_INST_RETIRED", PERF_TYPE_RAW, 0xc4);
	assert_encodes("UOPS_ISSUED:100000:0:0:1", PERF_TYPE_RAW, 0x10e);
	assert_refused("MEM_LOAD_RETIRED", "L1_HIT (0x1)");
	assert_refused("MEM_LOAD_RETIRED:100000:0:1:1", "needs a unit mask");
	use_model("i386/sapphirerapids");
	assert_encodes("CPU_CLK_UNHALTED", PERF_TYPE_RAW, 0x3c);
	assert_null(events.items->note);
	assert_refused("LONGEST_LAT_CACHE", "needs a unit mask");
	if (topdown_4_is_ambiguous())
		assert_refused("TOPDOWN:100000:4",
			       "Give a name: BAD_SPEC_SLOTS (0x4) SLOTS (0x4).");
	else
		assert_encodes("TOPDOWN:100000:4", PERF_TYPE_RAW, 0x400);
	assert_string_equal(parsed("MEM_STORE_RETIRED")->note,
			    "MEM_STORE_RETIRED with no unit mask is MEM_STORE_RETIRED.L2_HIT");
	use_model("i386/westmere");
	assert_encodes("LLC_MISSES", PERF_TYPE_RAW, 0x412e);
	assert_encodes("LLC_MISSES:6000:0x41", PERF_TYPE_RAW, 0x412e);
	assert_encodes("LAST_LEVEL_CACHE_REFERENCES", PERF_TYPE_RAW, 0x4f2e);
	use_model("x86-64/zen3");
	assert_encodes("LS_DISPATCH", PERF_TYPE_RAW, 0x729);
	assert_refused("TAGGED_IBS_OPS", "needs a unit mask");
}

static void libpfm4s_mistakes_are_mended_in_every_spelling(void **state)
{
	use_model("i386/icelake");
	assert_encodes("TOPDOWN.BACKEND_BOUND_SLOTS", PERF_TYPE_RAW, 0x2a4);
	assert_encodes("topdown:100000:2", PERF_TYPE_RAW, 0x2a4);
	assert_encodes("icl::TOPDOWN.backend_bound_slots.c=2", PERF_TYPE_RAW, 0x20002a4);
	use_model("i386/ivybridge");
	assert_encodes("MOVE_ELIMINATION:100000:1", PERF_TYPE_RAW, 0x158);
	assert_encodes("MOVE_ELIMINATION:100000:INT_ELIMINATED", PERF_TYPE_RAW, 0x158);
	use_model("i386/haswell");
	assert_encodes("L2_RQSTS:100000:0x41", PERF_TYPE_RAW, 0xc124);
	assert_encodes("L2_RQSTS:100000:0xc1", PERF_TYPE_RAW, 0xc124);
}

static void perfs_spellings(void **state)
{
	use_machine("hybrid");
	assert_encodes("cpu_core/cycles/", PERF_TYPE_HARDWARE, 4ULL << 32);
	assert_non_null(strstr(events.items->note, "only the cores of cpu_core"));
	assert_encodes("CPU_ATOM/r1c4/", 8, 0x1c4);
	assert_spec("cpu_atom/Instructions/upp", EVENT_SAMPLING,
		    "cpu_atom/instructions/:2000003:0:0:1");
	assert_spec("cpu_core/cycles,period=77777/", EVENT_SAMPLING,
		    "cpu_core/cycles,period=77777/:77777:0:1:1");
	assert_spec("cycles:k", EVENT_COUNTING, "cycles:0:0:1:0");
	assert_spec("cycles:ppp", EVENT_SAMPLING, "cycles:3000017:0:1:1");
	assert_refused("cpu_atom/big-only/", "PMU cpu_atom lacks the event big-only");
	assert_refused("cpu_core/cycles,config1=1/", "takes no terms");
	assert_refused("cpu_core//", "needs an event");
}

/* As Intel publishes them, saved on Windows. */
static void intels_own_files_are_read(void **state)
{
	put("intel/mapfile.csv",
	    "\xef\xbb\xbf"
	    "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\r\n"
	    "GenuineIntel-6-F,V1,/OTHER/absent.json,core,,,\r\n"
	    "GenuineIntel-6-FE,V1,/NEW/small.json,hybridcore,0x20,0x000001,Atom\r\n"
	    "GenuineIntel-6-FE,V1,/NEW/big.json,hybridcore,0x40,0x000001,Core\r\n"
	    "GenuineIntel-6-FE,V1,/NEW/absent.json,uncore,,,\r");
	put("intel/NEW/small.json",
	    "{'Header': {}, 'Events': [{'EventName': 'A.X', 'EventCode': '0x11', 'UMask': '0x01'}]}");
	put("intel/NEW/big.json",
	    "\xef\xbb\xbf{'Events': [{'EventName': 'A.X', 'EventCode': '0x22', 'UMask': '0x02',"
	    " 'UMaskExt': '0x80', 'CounterMask': '10', 'MSRIndex': '0x00'},"
	    "{'EventName': 'OCR.B.C', 'EventCode': '0x2A,0x2B', 'UMask': '0x01',"
	    " 'MSRIndex': '0x1a6,0x1a7', 'MSRValue': '0x10001'},"
	    "{'EventName': 'D.E', 'EventCode': '0x2A', 'MSRIndex': '0x3E0', 'MSRValue': '1'}]}");
	use((struct event_machine){ .cpu_type = "GenuineIntel-6-FE-1", .json_dir = "intel" });
	assert_int_equal(parsed("a:10007:x")->encodings.count, 2);
	assert_int_equal(events.items->encodings.items[0].config, 0x80000a000222);
	assert_int_equal(events.items->encodings.items[1].config, 0x111);
	assert_encodes("cpu_core/A.X/", PERF_TYPE_RAW, 0x80000a000222);
	assert_encodes("OCR:10007:b_c", PERF_TYPE_RAW, 0x12a);
	assert_int_equal(events.items->encodings.items->config1, 0x10001);
	assert_survives_saving("OCR:10007:B.C");
	assert_refused("D.E", "msr_0x3e0");
}

static void bad_event_files_are_named(void **state)
{
	static const char *const cases[][3] = {
		{ "cut", "[{'EventName': 'A'", "cut/a.json is not JSON" },
		{ "number", "[{'EventName': 'A', 'EventCode': 'x'}]", "event A: EventCode" },
		{ "empty", "[1, null, [], {'EventName': 7}]", "no events of a core" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *path = text_format("%s/a.json", cases[i][0]);

		put(path, cases[i][1]);
		use((struct event_machine){ .pmu_dir = "plain", .json_dir = cases[i][0] });
		assert_refused("A", cases[i][2]);
		parsed("cycles");
	}
	use((struct event_machine){ .pmu_dir = "plain", .json_dir = "absent" });
	assert_refused("A", "OPSCOPE_EVENTS_DIR");
}

/* Bits 8 to 11 of an event's number go to bits 32 to 35. */
static void amd_models(void **state)
{
	use_model("x86-64/family10");
	assert_encodes("CPU_CLK_UNHALTED", PERF_TYPE_RAW, 0x76);
	assert_encodes("DATA_CACHE_REFILLS:10000:0x1e", PERF_TYPE_RAW, 0x1e42);
	assert_encodes("DATA_CACHE_REFILLS:10000:l2_shared+system", PERF_TYPE_RAW, 0x0342);
	assert_refused("DATA_CACHE_REFILLS:10000:0x21", "any combination");
	use_model("x86-64/zen3");
	assert_encodes("RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED", PERF_TYPE_RAW, 0xc3);
	assert_encodes("RETIRED_FUSED_INSTRUCTIONS", PERF_TYPE_RAW, 0x1000000d0);
}

static int check_saving(const struct event_info *info, void *count, struct error *unused)
{
	if (info->needs_mask)
		assert_refused(info->name, "needs a unit mask");
	else
		assert_survives_saving(info->name);
	vec_for_each(mask, &info->masks) {
		AUTO_FREE char *typed = text_format("%s:1000000:%s", info->name, mask->name);

		/* A few masks work only beside a modifier or a second mask. */
		if (try_as(typed, EVENT_SAMPLING))
			continue;
		assert_survives_saving(typed);
		++*(int *)count;
	}
	return 0;
}

/* opctl saves event_spec() and parses it again when it starts. */
static void every_listed_event_parses_and_survives_saving(void **state)
{
	static const char *const models[] = { "core_2",	   "haswell", "skylake", "sapphirerapids",
					      "family15h", "zen4",    "icelake" };

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		int masks = 0;

		use_model(models[i]);
		assert_int_equal(event_catalog_for_each(catalog, check_saving, &masks, &err), 0);
		assert_true(masks > 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_of_specification),
		cmocka_unit_test(mistakes_are_explained),
		cmocka_unit_test(generic_raw_and_alias_events),
		cmocka_unit_test(only_sampling_asks_for_precision),
		cmocka_unit_test(sysfs_events_and_terms),
		cmocka_unit_test(tracepoints),
		cmocka_unit_test(a_hybrid_cpu_has_an_encoding_for_each_kind_of_core),
		cmocka_unit_test(intel_models),
		cmocka_unit_test(no_mask_is_chosen_by_its_position),
		cmocka_unit_test(libpfm4s_mistakes_are_mended_in_every_spelling),
		cmocka_unit_test(perfs_spellings),
		cmocka_unit_test(intels_own_files_are_read),
		cmocka_unit_test(bad_event_files_are_named),
		cmocka_unit_test(amd_models),
		cmocka_unit_test(every_listed_event_parses_and_survives_saving),
	};

	return cmocka_run_group_tests(tests, make_machines, remove_machines);
}
