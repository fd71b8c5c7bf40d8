DB_SOURCES := $(addprefix libdb/,combine.c layout.c part.c seal.c session.c tick.c writer.c)
DB_SOURCES += $(wildcard libdb/oprofile_*.c)
$(call library,db,$(DB_SOURCES),-lzstd -lelf)
$(call library,pack,libdb/narrow.c libdb/pack.c libdb/unpack.c,-larchive)
