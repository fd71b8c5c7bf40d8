/* Two caches of fixed size stand before the file: one of its blocks, and one of decoded addresses.
 * It is not mapped, as a file that is rewritten would then raise SIGBUS.
 */
#include "libcollect/runtime/go/code.h"

#include <pthread.h>
#include <string.h>
#include <sys/queue.h>

#include "libimage/symbols.h"

#define BLOCK_SIZE 1024
#define BLOCKS 127
#define SITES 8191
#define LONGEST_ROLE_NAME 40

struct block {
	uint64_t address;
	size_t size; /* 0 if it is unused */
	uint8_t bytes[BLOCK_SIZE];
};

struct known_site {
	uint64_t key; /* 0 if it is unused */
	struct go_site site; /* with no function if it is not Go's */
};

struct go_code {
	LIST_ENTRY(go_code) link;
	unsigned int references;
	struct binary *binary;
	const struct go_machine *machine;
	struct gotable *table;
	struct block blocks[BLOCKS];
	struct known_site sites[SITES];
};

/* The lanes share the list, but none of its members: each has binaries of its own. */
static LIST_HEAD(, go_code) open_codes;
static pthread_mutex_t open_codes_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct {
	const char *name;
	enum go_role role;
} roles[] = {
	{ .name = "gogo", .role = GO_SCHEDULER },
	{ .name = "runtime.asmcgocall", .role = GO_CGO },
	{ .name = "runtime.asyncPreempt", .role = GO_INJECTED },
	{ .name = "runtime.cgoSigtramp", .role = GO_HANDLER },
	{ .name = "runtime.cgocallback", .role = GO_CALLBACK },
	{ .name = "runtime.clone", .role = GO_SCHEDULER },
	{ .name = "runtime.debugCallV2", .role = GO_INJECTED },
	{ .name = "runtime.gopreempt_m", .role = GO_PREEMPTION },
	{ .name = "runtime.goschedImpl", .role = GO_PREEMPTION },
	{ .name = "runtime.mcall", .role = GO_SCHEDULER },
	{ .name = "runtime.morestack", .role = GO_GROWTH },
	{ .name = "runtime.preemptPark", .role = GO_PREEMPTION },
	{ .name = "runtime.sigpanic", .role = GO_INJECTED },
	{ .name = "runtime.sigreturn", .role = GO_TRAMPOLINE },
	{ .name = "runtime.sigreturn__sigaction", .role = GO_TRAMPOLINE },
	{ .name = "runtime.sigtramp", .role = GO_HANDLER },
	{ .name = "runtime.systemstack_switch", .role = GO_PLACEHOLDER },
};

size_t go_code_read(struct go_code *code, uint64_t address, void *to, size_t size)
{
	const struct image *image = code->binary->image;
	struct block *block = &code->blocks[address / BLOCK_SIZE % BLOCKS];
	size_t into = address % BLOCK_SIZE;

	if (into + size > BLOCK_SIZE)
		return image_read(image, address, to, size);
	if (!block->size || block->address != address - into) {
		block->address = address - into;
		block->size = image_read(image, block->address, block->bytes, BLOCK_SIZE);
	}
	/* A segment may begin or end within the block. */
	if (into + size > block->size)
		return image_read(image, address, to, size);
	memcpy(to, block->bytes + into, size);
	return size;
}

static size_t read_for_table(void *ctx, uint64_t address, void *to, size_t size)
{
	return go_code_read(ctx, address, to, size);
}

static struct go_code *find_open(const struct binary *binary)
{
	struct go_code *code;

	pthread_mutex_lock(&open_codes_lock);
	code = LIST_FIRST(&open_codes);
	while (code && code->binary != binary)
		code = LIST_NEXT(code, link);
	pthread_mutex_unlock(&open_codes_lock);
	return code;
}

struct go_code *go_code_get(struct binary *binary, const struct go_machine *machine)
{
	struct go_code *code = find_open(binary);

	if (code) {
		code->references++;
		return code;
	}
	code = calloc(1, sizeof(*code));
	if (!code)
		return NULL;
	code->binary = binary;
	code->machine = machine;
	if (gotable_open(&code->table, image_elf(binary->image),
			 (struct gotable_source){ .read = read_for_table, .ctx = code })) {
		free(code);
		return NULL;
	}
	binary_get(binary);
	code->references = 1;
	pthread_mutex_lock(&open_codes_lock);
	LIST_INSERT_HEAD(&open_codes, code, link);
	pthread_mutex_unlock(&open_codes_lock);
	return code;
}

void go_code_put(struct go_code *code)
{
	code->references--;
	if (code->references)
		return;
	pthread_mutex_lock(&open_codes_lock);
	LIST_REMOVE(code, link);
	pthread_mutex_unlock(&open_codes_lock);
	gotable_close(code->table);
	binary_put(code->binary);
	free(code);
}

const struct go_machine *go_code_machine(const struct go_code *code)
{
	return code->machine;
}

const struct gotable *go_code_table(const struct go_code *code)
{
	return code->table;
}

/* The wrapper that passes a function's arguments in the other convention has its name too. */
static bool can_have(enum go_role role, const struct gotable_function *function)
{
	return function->flags & GOTABLE_ASSEMBLY || role == GO_PREEMPTION || role == GO_INJECTED;
}

static enum go_role role_of(struct go_code *code, const struct gotable_function *function)
{
	char name[LONGEST_ROLE_NAME + 1] = "";

	go_code_read(code, function->name, name, LONGEST_ROLE_NAME);
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (!strcmp(name, roles[i].name) && can_have(roles[i].role, function))
			return roles[i].role;
	if (function->flags & GOTABLE_OUTERMOST)
		return GO_OUTERMOST;
	return function->flags & GOTABLE_WRITES_SP ? GO_SWITCH : GO_PLAIN;
}

static uint64_t callee_before(struct go_code *code, uint64_t pc)
{
	const struct go_machine *machine = code->machine;
	uint64_t address = pc - machine->call_size;
	struct go_reference call;
	uint8_t bytes[GO_WORD];

	call = machine->decode(bytes, go_code_read(code, address, bytes, machine->call_size),
			       address);
	if (call.use != GO_USE_CALL || !gotable_covers(code->table, call.target))
		return 0;
	return call.target;
}

static struct go_site decode_site(struct go_code *code, uint64_t address, bool is_return)
{
	struct gotable_function function;
	struct go_site site = { 0 };

	if (!gotable_function_at(code->table, address, &function) ||
	    !gotable_frame_size(code->table, &function, address, &site.frame_size))
		return site;
	site.function = function.start;
	site.role = role_of(code, &function);
	if (is_return)
		site.callee = callee_before(code, address + 1);
	return site;
}

bool go_code_site(struct go_code *code, uint64_t pc, bool is_return, struct go_site *site)
{
	uint64_t address = is_return ? pc - 1 : pc, key = is_return ? ~pc : pc;
	struct known_site *known = &code->sites[key % SITES];

	if (!key || !gotable_covers(code->table, address))
		return false;
	if (known->key != key)
		*known = (struct known_site){ .key = key,
					      .site = decode_site(code, address, is_return) };
	*site = known->site;
	return site->function;
}
