/* What opimport --abi is asked to do. */
#ifndef CONTROL_OPIMPORT_CONVERT_H
#define CONTROL_OPIMPORT_CONVERT_H

#include <stdbool.h>

struct error;

struct conversion {
	const char *abi; /* the file that describes the input's layout */
	const char *input;
	const char *output; /* may be the input */
	bool force; /* write it even if the layouts are equal */
	bool verbose;
};

/* A failure leaves the output as it was. So does a JIT object, which is no error. */
int convert_sample_file(const struct conversion *conversion, struct error *err);

#endif
