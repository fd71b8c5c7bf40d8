/* Finds the program's own code on a stack, and its own line among inlined calls. */
#include "libpp/profile/own.h"

#include "libutil/must.h"
#include "libutil/text.h"

/* Every wait of these programs and runtimes goes through one of these, whatever it is for. */
static const char *const *const waiting_helpers = TEXT_GLOBS(
	/* PostgreSQL, MySQL and Redis */
	"WaitEventSetWait*", "WaitLatch*", "PGSemaphoreLock", "os_event_wait*", "aeApiPoll",
	/* C++, Rust, Go, Python and libuv */
	"_ZL*__gthread_*", "_ZNSt*mutex*lock*", "_ZNSt*condition_variable*wait*",
	"_ZNSt11this_thread*", "_ZN3std3sys*", "_ZN3std4sync*", "runtime.futex*",
	"PyThread_acquire_lock*", "uv__io_poll", "uv_cond_*wait", "uv_sem_wait");

static const char *const *const runtime_images = TEXT_GLOBS(
	"libstdc++.so*", "libc++.so*", "libc++abi.so*", "libgcc_s.so*", "libm.so*", "libm-[0-9]*",
	"libmvec.so*", "libatomic.so*", "libgfortran.so*", "libgomp.so*", "libomp.so*",
	"libiomp5.so*", "libjemalloc.so*", "libtcmalloc*.so*", "libmimalloc.so*", "libjvm.so",
	"libjli.so", "libstd-*.so", "libgnat-*.so*", "libgnarl-*.so*");

static const char *const *const system_sources =
	TEXT_GLOBS("/usr/include/*", "/usr/*-linux-gnu*/include/*", "*/sysroot/usr/include/*",
		   "*/include/c++/*", "*/lib/gcc/*", "*/lib/gcc-cross/*", "*/lib/clang/*",
		   "/rustc/*", "/rust/deps/*", "/cargo/registry/*", "/usr/src/rustc-*",
		   "*/lib/rustlib/src/*", "*/runtime/cgo/*.c");

/* The first parts of the paths of Go's own packages. */
static const char *const *const go_packages = TEXT_GLOBS(
	"archive/*", "bufio/*", "bytes/*", "cmp/*", "compress/*", "container/*", "context/*",
	"crypto/*", "database/*", "debug/*", "encoding/*", "errors/*", "flag/*", "fmt/*", "go/*",
	"hash/*", "html/*", "image/*", "index/*", "internal/*", "io/*", "iter/*", "log/*", "maps/*",
	"math/*", "mime/*", "net/*", "os/*", "path/*", "reflect/*", "regexp/*", "runtime/*",
	"slices/*", "sort/*", "strconv/*", "strings/*", "sync/*", "syscall/*", "testing/*",
	"text/*", "time/*", "unicode/*", "vendor/golang.org/*");

bool pp_image_is_runtime(const struct pp_image *image)
{
	return image->is_system || text_matches(runtime_images, image->short_name);
}

/* What follows GOROOT/src, which is all that -trimpath leaves. */
static const char *without_go_root(const char *path)
{
	const char *const *roots = TEXT_GLOBS("*/go", "*/go-[0-9]*", "*/go[0-9]*", "*/go/[0-9]*",
					      "*/golang", "*/toolchain@*");

	for (const char *at = strstr(path, "/src/"); at; at = strstr(at + 1, "/src/")) {
		AUTO_FREE char *root = must(strndup(path, at - path));

		if (text_matches(roots, root))
			return at + strlen("/src/");
	}
	return path;
}

static bool is_gos_own(const char *path)
{
	return text_matches(TEXT_GLOBS("*.go", "*_amd64.s", "*_arm64.s", "*_ppc64x.s"), path) &&
	       text_matches(go_packages, without_go_root(path));
}

bool pp_source_is_system(const char *path)
{
	return text_matches(system_sources, path) || is_gos_own(path);
}

struct sym_line pp_own_line_at(const struct pp_image *image, uint64_t address)
{
	const struct sym_inlined *inlined;
	struct sym_line line = { 0 };

	if (pp_image_is_runtime(image) || !sym_line_at(image->binary, address, &line))
		return line;
	if (!pp_source_is_system(line.file))
		return line;
	for (inlined = sym_inlined_at(image->binary, address); inlined; inlined = inlined->caller)
		if (sym_inlined_call(image->binary, inlined, &line) &&
		    !pp_source_is_system(line.file))
			return line;
	return (struct sym_line){ 0 };
}

struct sym_line pp_location_own_line(const struct pp_location *location)
{
	struct sym_line line = pp_location_line(location);

	if (!line.file || pp_image_is_runtime(location->image))
		return (struct sym_line){ 0 };
	if (location->symbol->is_from_runtime || !pp_source_is_system(line.file))
		return line;
	if (!location->has_address)
		return (struct sym_line){ 0 };
	return pp_own_line_at(location->image, pp_location_address(location));
}

bool pp_location_is_system(const struct pp_location *location)
{
	if (pp_image_is_runtime(location->image))
		return true;
	return pp_location_line(location).file && !pp_location_own_line(location).file;
}

/* The innermost of those that are nearest to the user, or NULL. */
static const struct pp_frame *own_frame_of_language(const struct pp_frame *frame)
{
	enum pp_owner nearest = PP_OWNER_NONE;
	const struct pp_frame *own = NULL;

	for (; frame && nearest != PP_OWNER_PROGRAM; frame = frame->caller) {
		if (frame->location->symbol->owner > nearest) {
			nearest = frame->location->symbol->owner;
			own = frame;
		}
	}
	return own;
}

static bool is_waiting_helper(const struct pp_location *location)
{
	const char *name = location->symbol->mangled;

	/* Rust inlines the whole of a thread's closure into this one. */
	if (text_starts_with(name, "_ZN3std3sys") && strstr(name, "__rust_begin_short_backtrace"))
		return false;
	return text_matches(waiting_helpers, name);
}

static bool is_passed_over(const struct pp_location *location)
{
	return location->image->is_system || location->symbol->is_from_runtime ||
	       location->image->record.kind == DB_IMAGE_UNKNOWN ||
	       text_ends_with(location->symbol->mangled, "@plt") || is_waiting_helper(location);
}

const struct pp_frame *pp_stack_own_frame(const struct pp_frame *frame,
					  const struct pp_image *executable)
{
	const struct pp_frame *own = own_frame_of_language(frame), *of_runtime = NULL;

	if (own)
		return own;
	for (; frame; frame = frame->caller) {
		const struct pp_location *location = frame->location;

		if (is_passed_over(location))
			continue;
		/* A static program holds its libraries, but as a rule not their lines. */
		if (location->image == executable && pp_location_own_line(location).file)
			return frame;
		if (!own && !pp_location_is_system(location))
			own = frame;
		if (!of_runtime)
			of_runtime = frame;
	}
	return own ?: of_runtime;
}

const struct pp_location *pp_stack_own_location(const struct pp_sample *sample)
{
	const struct pp_frame *own = pp_stack_own_frame(sample->frame, sample->context->executable);

	return own ? own->location : NULL;
}
