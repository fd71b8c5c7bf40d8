$(call program,opreport,pp/opreport.c pp/front.c,pp sym image events db util)
