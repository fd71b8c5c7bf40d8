$(call library,sym,$(filter-out libsym/disasm.c,$(wildcard libsym/*.c)),\
	-ldw -lelf -liberty -llzma -lzstd -ldeflate -lxxhash)

# Apart, so that only the programs that disassemble pay for loading libopcodes.
OPCODES_FLAVOUR := $(if $(filter /%,$(shell $(CC) -print-file-name=libopcodes-multiarch.so)),-multiarch)
$(call library,disasm,libsym/disasm.c,-lopcodes$(OPCODES_FLAVOUR) -lbfd$(OPCODES_FLAVOUR))

# What tests/cli/symbols.bats questions.
unit-tests: $O/tests/symprobe
$O/tests/symprobe: $O/obj/tests/tools/symprobe.o $(call archives,disasm sym image arch util)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(call link_with,disasm sym image arch util)
