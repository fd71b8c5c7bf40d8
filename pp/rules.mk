$(call program,opreport,$(wildcard pp/opreport/*.c) pp/front.c pp/options.c,\
	pp sym image arch events db util)
$(call program,opexport,pp/opexport.c pp/front.c pp/options.c,pp sym image arch db util)
$(call program,opannotate,pp/opannotate.c pp/front.c pp/options.c,pp disasm sym image arch events db util)
$(call program,opgprof,pp/opgprof.c pp/front.c pp/options.c,pp sym image arch events db util)
$(call program,oparchive,pp/oparchive.c pp/front.c pp/options.c,pp pack sym image arch events db util)
$(call program,opadvise,pp/opadvise.c pp/front.c pp/options.c,pp disasm sym image arch events db util)
