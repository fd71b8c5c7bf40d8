$(call library,sym,$(filter-out libsym/disasm.c,$(wildcard libsym/*.c)),\
	-ldw -lelf -liberty -llzma -lzstd -lz -lxxhash)

# Apart, so that only the programs that disassemble pay for loading libopcodes.
OPCODES_FLAVOUR := $(if $(filter /%,$(shell $(CC) -print-file-name=libopcodes-multiarch.so)),-multiarch)
$(call library,disasm,libsym/disasm.c,-lopcodes$(OPCODES_FLAVOUR) -lbfd$(OPCODES_FLAVOUR))
