/* opannotate --pipeline: what limits the hottest loop, by llvm-mca's model of a CPU. */
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "pp/opannotate/annotate.h"
#include "libpp/code/flow.h"
#include "libutil/spawn.h"
#include "libutil/text.h"

/* LLVM's own disassembler writes the syntax that its assembler is sure to read. */
#define SCRIPT                                                                                     \
	"code=$(llvm-mc --disassemble -triple=\"$1\" -mcpu=\"$2\") && printf '%s\\n' \"$code\" | " \
	"llvm-mca -mtriple=\"$1\" -mcpu=\"$2\" -bottleneck-analysis -instruction-info=false"

struct hottest {
	struct pp_row *function;
	uint32_t loop;
	uint64_t weight;
};

static void find_hottest(const struct pp_annotation *annotation, struct hottest *hottest)
{
	vec_for_each(row, &annotation->root->rows) {
		struct error ignored;
		struct pp_flow flow;

		if ((*row)->counts->weight <= hottest->weight)
			continue;
		if (!pp_flow_build(&flow, annotation->selection, *row, &ignored))
			vec_for_each(loop, &flow.loops)
				if (loop->is_innermost && loop->counts->weight > hottest->weight)
					*hottest =
						(struct hottest){ .function = *row,
								  .loop = loop - flow.loops.items,
								  .weight = loop->counts->weight };
		pp_flow_free(&flow);
	}
}

static const char *choose_cpu(const struct pp_annotation *annotation, const struct pp_flow *flow)
{
	const struct pp_machine *machine = &annotation->selection->profile->machine;
	struct utsname here;

	if (annotation->options->pipeline_cpu)
		return annotation->options->pipeline_cpu;
	uname(&here);
	return strcmp(here.nodename, machine->host) || strcmp(here.machine, machine->arch) ?
		       flow->isa->model :
		       "native";
}

static void put_bytes(int fd, const struct pp_flow *flow, uint32_t loop)
{
	vec_for_each(instruction, &flow->instructions)
		for (uint32_t i = 0;
		     i < instruction->size && pp_flow_in_loop(flow, instruction->block, loop); i++)
			dprintf(fd, "0x%02x\n", instruction->bytes[i]);
	lseek(fd, 0, SEEK_SET);
}

static int analyse(const struct pp_flow *flow, uint32_t loop, const char *cpu, char **text,
		   struct error *err)
{
	const char *ident =
		elf_getident(image_elf(sym_image_binary(flow->symbol->image->binary)), NULL);
	const char *const argv[] = {
		"sh", "-c", SCRIPT, "sh", flow->isa->triple[ident[EI_DATA] == ELFDATA2MSB],
		cpu,  NULL
	};
	AUTO_CLOSE int in = memfd_create("code", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("analysis", MFD_CLOEXEC);
	int status = 0, ret;

	if (in < 0 || out < 0)
		return error_sys(err, "cannot run llvm-mca");
	put_bytes(in, flow, loop);
	ret = spawn_wait(argv, (const int[]){ in, out, out }, &status, err);
	if (!ret)
		ret = spawn_read_back(out, text, NULL, err);
	if (ret || !status)
		return ret;
	if (WEXITSTATUS(status) == SPAWN_NOT_FOUND) {
		error_format(err, 0, "--pipeline needs llvm-mca and llvm-mc");
		error_remedy(err, "Install Debian's package llvm.");
	} else {
		error_format(err, 0, "llvm-mca cannot model the loop on %s: %.*s", cpu,
			     (int)strcspn(*text, "\n"), *text);
		error_remedy(err, "Name a CPU that has its instructions with --pipeline-cpu.");
	}
	return -ENOTSUP;
}

static void put_analysis(FILE *out, const struct pp_annotation *annotation,
			 const struct pp_flow *flow, const struct pp_loop *loop, const char *cpu,
			 char *text)
{
	fputs("\n/* Hottest loop: ", out);
	text_put(out, flow->symbol->name);
	fprintf(out,
		" at %" PRIx64
		", %u instructions, %.2f%% of the samples.\n * llvm-mca's model of the CPU ",
		flow->instructions.items[flow->blocks.items[loop->header].first].address,
		loop->size, pp_share(*loop->counts, *annotation->root->counts));
	text_put(out, cpu);
	fputs(" runs every path of it in turn, with no cache misses.\n */\n", out);
	while (text) {
		const char *line = strsep(&text, "\n");

		text_put_with_tabs(out, line, strlen(line));
		fputc('\n', out);
	}
}

int pp_annotate_pipeline(FILE *out, struct pp_annotation *annotation, struct error *err)
{
	struct hottest hottest = { 0 };
	AUTO_FREE char *text = NULL;
	struct pp_flow flow;
	int ret;

	find_hottest(annotation, &hottest);
	if (!hottest.function)
		return error_set(err, ENODATA,
				 "no sampled function has a sampled loop for --pipeline");
	ret = pp_flow_build(&flow, annotation->selection, hottest.function, err);
	if (!ret)
		ret = analyse(&flow, hottest.loop, choose_cpu(annotation, &flow), &text, err);
	if (!ret)
		put_analysis(out, annotation, &flow, &flow.loops.items[hottest.loop],
			     choose_cpu(annotation, &flow), text);
	pp_flow_free(&flow);
	return ret;
}
