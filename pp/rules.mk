# What the post-processors share: their options, their main(), and the drawing of tables.
$(call library,front,pp/front.c pp/options.c $(wildcard pp/draw/*.c),-ljson-c)
PP_LIBRARIES := front pp sym image arch events db util

$(call program,opreport,$(wildcard pp/opreport/*.c),$(PP_LIBRARIES))
$(call program,opexport,pp/opexport.c $(wildcard pp/listen/*.c),$(PP_LIBRARIES),-lmicrohttpd)
$(call program,opgprof,pp/opgprof.c,$(PP_LIBRARIES))
$(call program,oparchive,$(wildcard pp/oparchive/*.c),$(PP_LIBRARIES) pack)
$(call program,opannotate,$(wildcard pp/opannotate/*.c),$(PP_LIBRARIES) disasm)
$(call program,optop,$(wildcard pp/optop/*.c),$(PP_LIBRARIES) disasm pack,-lncursesw -ltinfo)
$(call program,opadvise,pp/opadvise.c,$(PP_LIBRARIES) disasm)
