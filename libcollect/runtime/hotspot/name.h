/* From a class file's names to those of reports. The caller frees each result. */
#ifndef LIBCOLLECT_RUNTIME_HOTSPOT_NAME_H
#define LIBCOLLECT_RUNTIME_HOTSPOT_NAME_H

/* "int a.B.c(long[], a.D)" for "a/B", "c" and "([JLa/D;)I". NULL if @descriptor is malformed. */
char *hotspot_name_method(const char *class, const char *method, const char *descriptor);
/* "a/B.java" for "a/B$C" and "B.java". */
char *hotspot_name_source(const char *class, const char *file);

/* Class files write a character above U+FFFF as two surrogates. This joins them. */
void hotspot_name_to_utf8(char *text);

#endif
