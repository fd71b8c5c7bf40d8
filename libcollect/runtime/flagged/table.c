/* One row for each runtime. Each flag is from its runtime's own manual or source. */
#include "libcollect/runtime/flagged/table.h"

#include <string.h>

#include "libutil/text.h"

/* V8 takes _ for -. */
#define V8_NAMES                                                                              \
	TEXT_GLOBS("--perf[-_]basic[-_]prof", "--perf[-_]basic[-_]prof[-_]only[-_]functions", \
		   "--perf[-_]prof")

static const struct flagged table[] = {
	{ .name = "Node",
	  .binaries = TEXT_GLOBS("node", "nodejs", "node-[0-9]*", "libnode.so*"),
	  .variables = TEXT_GLOBS("NODE_OPTIONS"),
	  .flags = { { .text = "--perf-basic-prof", .forms = V8_NAMES, .purposes = FLAG_FOR_NAMES },
		     { .text = "--interpreted-frames-native-stack",
		       .forms = TEXT_GLOBS("--interpreted[-_]frames[-_]native[-_]stack"),
		       .purposes = FLAG_FOR_NAMES,
		       .is_companion = true } } },
	{ .name = "Deno",
	  .binaries = TEXT_GLOBS("deno"),
	  .variables = TEXT_GLOBS("DENO_V8_FLAGS"),
	  .flags = { { .text = "--v8-flags=--perf-basic-prof",
		       .forms = V8_NAMES,
		       .purposes = FLAG_FOR_NAMES } } },
	{ .name = "Chromium",
	  .binaries = TEXT_GLOBS("chrome", "chromium", "chromium-browser"),
	  .flags = { { .text = "--js-flags=--perf-basic-prof",
		       .forms = V8_NAMES,
		       .purposes = FLAG_FOR_NAMES },
		     { .text = "--no-sandbox",
		       .forms = TEXT_GLOBS("--no-sandbox"),
		       .purposes = FLAG_FOR_NAMES } } },
	{ .name = ".NET",
	  .binaries = TEXT_GLOBS("libcoreclr.so"),
	  .variables = TEXT_GLOBS("DOTNET_*", "COMPlus_*"),
	  .flags = { { .text = "DOTNET_PerfMapEnabled=1",
		       .forms = TEXT_GLOBS("DOTNET_PerfMapEnabled [123]",
					   "COMPlus_PerfMapEnabled [123]"),
		       .purposes = FLAG_FOR_NAMES },
		     { .text = "DOTNET_EnableWriteXorExecute=0",
		       .forms = TEXT_GLOBS("DOTNET_EnableWriteXorExecute 0",
					   "COMPlus_EnableWriteXorExecute 0"),
		       .purposes = FLAG_FOR_NAMES } } },
	/* Only where its own folder could not attach. */
	{ .name = "HotSpot",
	  .binaries = TEXT_GLOBS("libjvm.so"),
	  .variables = TEXT_GLOBS("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"),
	  .flags = { { .text = "-XX:+UnlockDiagnosticVMOptions",
		       .forms = TEXT_GLOBS("-XX:+UnlockDiagnosticVMOptions"),
		       .purposes = FLAG_FOR_NAMES,
		       .is_companion = true },
		     { .text = "-XX:+DumpPerfMapAtExit",
		       .forms = TEXT_GLOBS("-XX:+DumpPerfMapAtExit"),
		       .purposes = FLAG_FOR_NAMES },
		     { .text = "-XX:+PreserveFramePointer",
		       .forms = TEXT_GLOBS("-XX:+PreserveFramePointer"),
		       .purposes = FLAG_FOR_STACKS } } },
	{ .name = "OpenJ9",
	  .binaries = TEXT_GLOBS("libj9vm*.so"),
	  .variables = TEXT_GLOBS("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "OPENJ9_JAVA_OPTIONS"),
	  .flags = { { .text = "-XX:+PerfTool",
		       .forms = TEXT_GLOBS("-XX:+PerfTool", "-Xjit:perfTool", "perfTool"),
		       .purposes = FLAG_FOR_NAMES } } },
	/* Its launcher passes the flag on with a minus sign, also from ERL_FLAGS. */
	{ .name = "Erlang",
	  .binaries = TEXT_GLOBS("beam.smp"),
	  .flags = { { .text = "+JPperf true",
		       .forms = TEXT_GLOBS("[-+]JPperf true", "[-+]JPperf map", "[-+]JPperf dump"),
		       .purposes = FLAG_FOR_NAMES | FLAG_FOR_STACKS } } },
	{ .name = "Ruby",
	  .binaries = TEXT_GLOBS("ruby", "ruby[0-9]*", "libruby*.so*"),
	  .variables = TEXT_GLOBS("RUBYOPT"),
	  .flags = { { .text = "--yjit-perf",
		       .forms = TEXT_GLOBS("--yjit-perf"),
		       .purposes = FLAG_FOR_NAMES | FLAG_FOR_STACKS } } },
	{ .name = "Julia",
	  .binaries = TEXT_GLOBS("libjulia.so*"),
	  .variables = TEXT_GLOBS("ENABLE_JITPROFILING"),
	  .flags = { { .text = "ENABLE_JITPROFILING=1",
		       .forms = TEXT_GLOBS("ENABLE_JITPROFILING [1-9]"),
		       .purposes = FLAG_FOR_NAMES } } },
	{ .name = "PHP",
	  .binaries = TEXT_GLOBS("php", "php[0-9]*", "php-fpm*", "php-cgi*", "libphp*.so"),
	  .flags = { { .text = "-d opcache.jit_debug=0x10",
		       .forms = TEXT_GLOBS("opcache.jit_debug 0x[123]0", "opcache.jit_debug 16",
					   "opcache.jit_debug 32", "opcache.jit_debug 48"),
		       .purposes = FLAG_FOR_NAMES } } },
	{ .name = "Wasmtime",
	  .binaries = TEXT_GLOBS("wasmtime"),
	  .flags = { { .text = "--profile=perfmap",
		       .forms = TEXT_GLOBS("--profile perfmap", "--profile jitdump"),
		       .purposes = FLAG_FOR_NAMES } } },
	{ .name = "LuaJIT",
	  .binaries = TEXT_GLOBS("luajit*", "libluajit*.so*"),
	  .flags = { { .text = "a build that has -DLUAJIT_USE_PERFTOOLS",
		       .purposes = FLAG_FOR_NAMES } } },
};

const struct flagged *flagged_find(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (text_matches(table[i].binaries, basename(path)))
			return &table[i];
	return NULL;
}
