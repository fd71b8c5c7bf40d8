/* Runs llvm-mca on a loop. */
#include "libpp/code/model.h"

#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "libutil/spawn.h"

/* LLVM's own disassembler writes the syntax that its assembler is sure to read. */
#define SCRIPT                                                                                     \
	"code=$(llvm-mc --disassemble -triple=\"$1\" -mcpu=\"$2\") && printf '%s\\n' \"$code\" | " \
	"llvm-mca -mtriple=\"$1\" -mcpu=\"$2\" -bottleneck-analysis -instruction-info=false "      \
	"-noalias=\"$3\""

const char *pp_model_cpu(const struct pp_profile *profile, const struct pp_flow *flow)
{
	const struct pp_machine *machine = &profile->machine;
	struct utsname here;

	uname(&here);
	if (strcmp(here.nodename, machine->host) || strcmp(here.machine, machine->arch))
		return flow->isa->model;
	return "native";
}

static void put_bytes(int fd, const struct pp_flow *flow, uint32_t loop)
{
	vec_for_each(instruction, &flow->instructions)
		for (uint32_t i = 0;
		     i < instruction->size && pp_flow_in_loop(flow, instruction->block, loop); i++)
			dprintf(fd, "0x%02x\n", instruction->bytes[i]);
	lseek(fd, 0, SEEK_SET);
}

int pp_model_run(const struct pp_model *model, const struct pp_flow *flow, uint32_t loop,
		 char **text, struct error *err)
{
	const char *ident =
		elf_getident(image_elf(sym_image_binary(flow->symbol->image->binary)), NULL);
	const char *const argv[] = { "sh",
				     "-c",
				     SCRIPT,
				     "sh",
				     flow->isa->triple[ident[EI_DATA] == ELFDATA2MSB],
				     model->cpu,
				     model->loads_wait ? "false" : "true",
				     NULL };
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
		error_format(err, 0, "llvm-mca cannot model the loop on %s: %.*s", model->cpu,
			     (int)strcspn(*text, "\n"), *text);
		error_remedy(err, "Name a CPU that has its instructions with --pipeline-cpu.");
	}
	return -ENOTSUP;
}

/* The number after @label, or 0. */
static double figure(const char *text, const char *label)
{
	const char *at = strstr(text, label);

	return at ? strtod(at + strlen(label), NULL) : 0;
}

bool pp_model_pace(const struct pp_model *model, const struct pp_flow *flow, uint32_t loop,
		   struct pp_pace *pace)
{
	AUTO_FREE char *text = NULL;
	struct error ignored;

	if (pp_model_run(model, flow, loop, &text, &ignored) || !figure(text, "Iterations:"))
		return false;
	pace->cycles = figure(text, "Total Cycles:") / figure(text, "Iterations:");
	pace->least_cycles = figure(text, "Block RThroughput:");
	return pace->least_cycles > 0;
}
