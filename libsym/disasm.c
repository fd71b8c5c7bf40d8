/* Machine code as text, by libopcodes. */
#include "libsym/disasm.h"

/* bfd.h insists on the mark of an autoconf project. */
#define PACKAGE "opscope"
#include <dis-asm.h>
#include <inttypes.h>
#include <stdarg.h>

#include "libsym/internal.h"

struct sym_disasm {
	struct sym_image *image;
	disassemble_info info;
	disassembler_ftype decode;
	const char *format;
	char *options;
	FILE *out; /* writes to text */
	char *text;
	size_t text_size;
	uint64_t reference;
};

static int print_plain(void *out, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vfprintf(out, format, args);
	va_end(args);
	return length;
}

static int print_styled(void *out, enum disassembler_style style, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vfprintf(out, format, args);
	va_end(args);
	return length;
}

static void print_address(bfd_vma address, disassemble_info *info)
{
	struct sym_disasm *disasm = info->application_data;
	const struct sym_symbol *symbol = sym_function_at(disasm->image, address);

	if (!symbol)
		symbol = sym_object_at(disasm->image, address);
	disasm->reference = address;
	fprintf(disasm->out, "%" PRIx64, (uint64_t)address);
	if (symbol && symbol->address == address)
		fprintf(disasm->out, " <%s>", symbol->name);
	else if (symbol)
		fprintf(disasm->out, " <%s+0x%" PRIx64 ">", symbol->name,
			(uint64_t)address - symbol->address);
}

static int set_up(struct sym_disasm *disasm, const char *options, struct error *err)
{
	const struct sym_file *file = disasm->image->binary;
	const struct arch *arch = sym_file_arch(file);
	const bfd_arch_info_type *cpu = arch->bfd_cpu ? bfd_scan_arch(arch->bfd_cpu) : NULL;
	bool big = sym_file_is_big_endian(file);
	disassemble_info *info = &disasm->info;

	disasm->out = open_memstream(&disasm->text, &disasm->text_size);
	disasm->options = options ? strdup(options) : NULL;
	if (!disasm->out || (options && !disasm->options))
		return error_nomem(err);
	init_disassemble_info(info, disasm->out, print_plain, print_styled);
	if (cpu) {
		info->arch = cpu->arch;
		info->mach = cpu->mach;
		disasm->format = arch->bfd_format[big];
		disasm->decode = disassembler(info->arch, big, info->mach, NULL);
	}
	if (!disasm->decode) {
		error_format(err, 0, "cannot disassemble %s: its machine (%u) is not known here",
			     disasm->image->path, file->header.e_machine);
		error_remedy(err, "x86, arm64 and POWER code can be read, if opscope was built "
				  "with the multiarch libopcodes.");
		return -ENOTSUP;
	}
	info->endian = info->endian_code = big ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
	info->disassembler_options = disasm->options;
	info->print_address_func = print_address;
	info->application_data = disasm;
	disassemble_init_for_target(info);
	return 0;
}

int sym_disasm_open(struct sym_disasm **out, struct sym_image *image, const char *options,
		    struct error *err)
{
	struct sym_disasm *disasm = calloc(1, sizeof(*disasm));
	int ret;

	if (!disasm)
		return error_nomem(err);
	disasm->image = image;
	ret = set_up(disasm, options, err);
	if (ret) {
		sym_disasm_close(disasm);
		return ret;
	}
	*out = disasm;
	return 0;
}

void sym_disasm_close(struct sym_disasm *disasm)
{
	if (!disasm)
		return;
	if (disasm->decode)
		disassemble_free_target(&disasm->info);
	if (disasm->out)
		fclose(disasm->out);
	free(disasm->text);
	free(disasm->options);
	free(disasm);
}

const char *sym_disasm_format(const struct sym_disasm *disasm)
{
	return disasm->format;
}

const char *sym_disasm_section(const struct sym_disasm *disasm, const struct sym_symbol *function)
{
	const struct sym_section *section =
		sym_file_section_at(disasm->image->binary, function->address);

	return section ? section->name : "";
}

bool sym_disasm_at(struct sym_disasm *disasm, const struct sym_symbol *function, uint64_t address,
		   struct sym_instruction *instruction)
{
	const uint8_t *code = sym_code_at(disasm->image, function->address, function->size);
	uint64_t at = address - function->address;
	disassemble_info *info = &disasm->info;
	int size;

	if (!code || at >= function->size)
		return false;
	info->buffer = (bfd_byte *)code;
	info->buffer_vma = function->address;
	info->buffer_length = function->size;
	rewind(disasm->out);
	disasm->reference = 0;
	size = disasm->decode(address, info);
	fputc('\0', disasm->out);
	instruction->bytes = code + at;
	instruction->reference = disasm->reference;
	instruction->size = size > 0 ? MIN((uint64_t)size, function->size - at) : 1;
	instruction->text = size > 0 && !fflush(disasm->out) ? disasm->text : "(bad)";
	return true;
}
