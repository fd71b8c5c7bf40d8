$(call library,events,$(wildcard events/*.c events/vendor/*.c),-ljson-c -lm)
$O/obj/events/table.o: $(wildcard events/data/*.txt)
