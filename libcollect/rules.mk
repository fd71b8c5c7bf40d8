$(call library,collect,$(wildcard libcollect/*.c libcollect/*/*.c),-ltraceevent)
