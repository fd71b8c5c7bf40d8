$(call library,collect,$(wildcard libcollect/*.c),-ltraceevent)
