/* Shows libsym's answers, for tests to compare with other tools' and with known truth.
 *
 *   symprobe [OPTION...] PATH < HEX_ADDRESSES
 *
 * prints a line for each: function, line and each inlined function with its call, parted by tabs.
 */
#include <inttypes.h>

#include "libsym/demangle.h"
#include "libsym/disasm.h"
#include "libutil/cli.h"

static struct sym_recorded recorded;
static struct sym_search search;
static char *id_of;
static int kind, offsets, objects, disassemble, demangle;

static const struct poptOption options[] = {
	{ "id-of", 0, POPT_ARG_STRING, &id_of, 0, "the file that was sampled", "FILE" },
	{ "kept", 0, POPT_ARG_STRING, &recorded.kept_dir, 0, "kept copies", "DIR" },
	{ "release", 0, POPT_ARG_STRING, &recorded.kernel_release, 0, "of the kernel", "NAME" },
	{ "mtime", 0, POPT_ARG_LONGLONG, &recorded.mtime, 0, "in place of an id", "SECONDS" },
	{ "root", 0, POPT_ARG_STRING, &search.root, 0, "as opreport's", "DIR" },
	{ "image-path", 0, POPT_ARG_ARGV, &search.image_path, 0, "as opreport's", "DIR" },
	{ "kernel", 0, POPT_ARG_VAL, &kind, SYM_KERNEL, "PATH is a kernel", NULL },
	{ "module", 0, POPT_ARG_VAL, &kind, SYM_MODULE, "PATH is a module", NULL },
	{ "offsets", 0, POPT_ARG_NONE, &offsets, 0, "read recorded offsets", NULL },
	{ "objects", 0, POPT_ARG_NONE, &objects, 0, "show variables", NULL },
	{ "disassemble", 0, POPT_ARG_NONE, &disassemble, 0, "add the instruction", NULL },
	{ "demangle", 0, POPT_ARG_VAL, &demangle, SYM_DEMANGLE_NORMAL, "demangle", NULL },
	POPT_AUTOHELP POPT_TABLEEND
};

static void print_name(const char *name)
{
	AUTO_FREE char *shown = sym_demangle(name, demangle);

	fputs(shown, stdout);
}

static void print_line(const struct sym_line *line)
{
	printf("\t%s:%u", line->file ?: "?", line->line);
}

static void probe(struct sym_image *image, struct sym_disasm *disasm, uint64_t address)
{
	const struct sym_symbol *symbol =
		(objects ? sym_object_at : sym_function_at)(image, address);
	struct sym_instruction instruction;
	struct sym_line line;

	print_name(symbol ? symbol->name : "?");
	sym_line_at(image, address, &line);
	print_line(&line);
	for (const struct sym_inlined *at = sym_inlined_at(image, address); at; at = at->caller) {
		putchar('\t');
		print_name(at->name);
		sym_inlined_call(image, at, &line);
		print_line(&line);
	}
	if (disasm && symbol && sym_disasm_at(disasm, symbol, address, &instruction))
		printf("\t%s", instruction.text);
}

static int probe_all(struct sym_image *image, struct error *err)
{
	struct sym_disasm *disasm = NULL;
	int ret = disassemble ? sym_disasm_open(&disasm, image, NULL, err) : 0;
	uint64_t address;

	while (!ret && scanf("%" SCNx64, &address) == 1) {
		if (!offsets || sym_offset_to_address(image, address, &address))
			probe(image, disasm, address);
		else
			fputs("?\t?:0", stdout);
		putchar('\n');
	}
	sym_disasm_close(disasm);
	if (sym_image_warning(image))
		cli_note("%s", sym_image_warning(image)->text);
	return ret;
}

static int run(const char *path, struct error *err)
{
	struct sym_image *image;
	struct image *sampled;
	int ret = 0;

	recorded.kind = kind;
	recorded.path = path;
	if (!recorded.mtime) {
		ret = image_open(&sampled, id_of ?: path, err);
		if (ret)
			return ret;
		ret = image_identify(sampled, &recorded.id, err);
		image_close(sampled);
	}
	ret = ret ?: sym_image_open(&image, &recorded, &search, err);
	if (ret)
		return ret;
	ret = probe_all(image, err);
	sym_image_close(image);
	return ret;
}

int main(int argc, const char **argv)
{
	poptContext context = poptGetContext(NULL, argc, argv, options, 0);
	int code = poptGetNextOpt(context), ret;
	struct error err;

	ret = code < -1 ? cli_bad_option(context, code, &err) :
			  run(poptGetArg(context) ?: "", &err);
	poptFreeContext(context);
	return cli_exit_status(ret, &err);
}
