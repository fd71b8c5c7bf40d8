$(call library,pp,$(wildcard libpp/*.c),-ljson-c -lxml2 -lm)
ALL_CPPFLAGS += $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I libxml-2.0))
