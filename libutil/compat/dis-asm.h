/* Before binutils 2.39, libopcodes had no styles and one function to print with. */
#include_next <dis-asm.h>

#ifndef COMPAT_DIS_ASM_H
#define COMPAT_DIS_ASM_H

#include "opscope_features.h"

#ifndef HAVE_STYLED_DISASSEMBLY
enum disassembler_style {
	dis_style_text
};

#define init_disassemble_info(info, out, print, print_styled) \
	((void)(print_styled), init_disassemble_info(info, out, print))
#endif

#endif
