DB_SOURCES := $(addprefix libdb/,layout.c part.c seal.c session.c tick.c writer.c)
$(call library,db,$(DB_SOURCES),-lzstd)
$(call library,pack,libdb/pack.c libdb/unpack.c,-larchive)
