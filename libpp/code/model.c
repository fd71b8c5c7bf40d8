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

#define HOST_LABEL "Host CPU: "
/* LLVM says this of a CPU that it does not know, and goes on with another. */
#define UNKNOWN_CPU "is not a recognized processor"

/* LLVM's name for this machine's CPU, or NULL. The caller frees it. */
static char *ask_for_host_cpu(void)
{
	const char *const argv[] = { "llvm-mca", "--version", NULL };
	int status;
	AUTO_FREE char *text = spawn_output(argv, &status);
	char *name = text ? strstr(text, HOST_LABEL) : NULL;

	if (!name)
		return NULL;
	name += strlen(HOST_LABEL);
	name[strcspn(name, "\n")] = '\0';
	if (!strcmp(name, "(unknown)") || !strcmp(name, "generic"))
		return NULL;
	return must(strdup(name));
}

/* Advice wants a model for each hot loop, and asking starts a program. */
static const char *host_cpu(void)
{
	static bool was_asked;
	static char *name;

	if (!was_asked)
		name = ask_for_host_cpu();
	was_asked = true;
	return name;
}

static bool was_recorded_here(const struct pp_machine *machine)
{
	struct utsname here;

	uname(&here);
	return !strcmp(here.nodename, machine->host) && !strcmp(here.machine, machine->arch);
}

struct pp_model pp_model_choose(const struct pp_profile *profile, const struct pp_flow *flow,
				const char *wanted)
{
	struct pp_model model = { .cpu = flow->isa->model };
	const char *host;

	if (wanted && strcmp(wanted, "native"))
		return (struct pp_model){ .cpu = wanted };
	if (!wanted && !was_recorded_here(&profile->machine)) {
		model.why_stand_in = "the profile is from another machine";
		return model;
	}
	host = host_cpu();
	if (host)
		model.cpu = host;
	else
		model.why_stand_in = "llvm-mca does not know this machine's CPU";
	return model;
}

void pp_model_note(const struct pp_model *model, struct pp_notes *notes)
{
	if (model->why_stand_in)
		pp_note(notes,
			"%s, so the model of %s stands in; `opannotate --pipeline --pipeline-cpu=NAME` "
			"chooses another",
			model->why_stand_in, model->cpu);
}

static int put_bytes(int fd, const struct pp_flow *flow, uint32_t loop, struct error *err)
{
	vec_for_each(instruction, &flow->instructions) {
		if (!pp_flow_in_loop(flow, instruction->block, loop))
			continue;
		for (uint32_t i = 0; i < instruction->size; i++)
			if (dprintf(fd, "0x%02x\n", instruction->bytes[i]) < 0)
				return error_sys(err, "cannot pass the loop to llvm-mca");
	}
	lseek(fd, 0, SEEK_SET);
	return 0;
}

int pp_model_run(const struct pp_model *model, const struct pp_flow *flow, uint32_t loop,
		 char **text, struct error *err)
{
	const char *ident =
		elf_getident(image_elf(sym_image_binary(flow->symbol->image->binary)), NULL);
	bool is_big_endian = ident[EI_DATA] == ELFDATA2MSB;
	const char *triple = is_big_endian ? flow->isa->triple[1] : flow->isa->triple[0];
	const char *no_alias = model->loads_wait ? "false" : "true";
	const char *const argv[] = { "sh", "-c", SCRIPT, "sh", triple, model->cpu, no_alias, NULL };
	AUTO_CLOSE int in = memfd_create("code", MFD_CLOEXEC);
	AUTO_CLOSE int out = memfd_create("analysis", MFD_CLOEXEC);
	AUTO_CLOSE int errors = memfd_create("complaints", MFD_CLOEXEC);
	AUTO_FREE char *complaints = NULL;
	int status = 0, ret;

	if (in < 0 || out < 0 || errors < 0)
		return error_sys(err, "cannot run llvm-mca");
	ret = put_bytes(in, flow, loop, err);
	if (!ret)
		ret = spawn_wait(argv, (const int[]){ in, out, errors }, &status, err);
	if (!ret)
		ret = spawn_read_back(out, text, NULL, err);
	if (!ret)
		ret = spawn_read_back(errors, &complaints, NULL, err);
	if (ret)
		return ret;
	if (strstr(complaints, UNKNOWN_CPU)) {
		error_format(err, 0, "llvm-mca does not know the CPU %s", model->cpu);
		error_remedy(err,
			     "Give --pipeline-cpu a name from `llvm-mca -mtriple=%s -mcpu=help`.",
			     triple);
		return -ENOTSUP;
	}
	if (!status)
		return 0;
	if (WEXITSTATUS(status) == SPAWN_NOT_FOUND) {
		error_format(err, 0, "--pipeline needs llvm-mca and llvm-mc");
		error_remedy(err, "Install Debian's package llvm.");
	} else {
		error_format(err, 0, "llvm-mca cannot model the loop on %s: %.*s", model->cpu,
			     (int)strcspn(complaints, "\n"), complaints);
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
