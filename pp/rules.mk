$(call program,opreport,pp/opreport.c pp/front.c,pp sym image events db util)
$(call program,opexport,pp/opexport.c pp/front.c,pp sym image db util)
