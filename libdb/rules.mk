$(call library,db,$(wildcard libdb/*.c libdb/oprofile/*.c),-lzstd -lelf)
$(call library,pack,$(wildcard libdb/pack/*.c),-larchive -lzstd)
