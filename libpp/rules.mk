$(call library,pp,$(wildcard libpp/*.c) $O/gen/libpp/pprof.pb-c.c,\
	-ljson-c -lxml2 -lprotobuf-c -lz -lm)
ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libxml-2.0))

GENERATED += $O/gen/libpp/pprof.pb-c.h
$O/gen/%.pb-c.c $O/gen/%.pb-c.h: %.proto
	@mkdir -p $O/gen
	protoc-c --c_out=$O/gen $<
