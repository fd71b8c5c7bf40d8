$(call library,image,$(wildcard libimage/*.c),-ldw -lelf)
