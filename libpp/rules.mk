$(call library,pp,$(wildcard libpp/*/*.c libpp/*/*/*.c) $O/gen/libpp/export/pprof.pb-c.c,\
	-ljson-c -lxml2 -lprotobuf-c -lz -lm)
ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libxml-2.0))

# Newer releases of protobuf-c are a plug-in of protoc.
PROTOC ?= $(if $(shell command -v protoc-c),protoc-c,protoc)
GENERATED += $O/gen/libpp/export/pprof.pb-c.h
$O/gen/%.pb-c.c $O/gen/%.pb-c.h: %.proto
	@mkdir -p $O/gen
	$(PROTOC) --c_out=$O/gen $<

# Writes the sessions of known content that the command-line tests report on.
unit-tests: $O/tests/mksession
$O/tests/mksession: $O/obj/tests/tools/mksession.o $(call archives,db util)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $< $(call link_with,db util)
