$(call library,events,$(wildcard events/*.c),-lm)
$O/obj/events/table.o: $(wildcard events/data/*.txt)
