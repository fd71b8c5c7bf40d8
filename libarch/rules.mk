$(call library,arch,$(wildcard libarch/*.c))
