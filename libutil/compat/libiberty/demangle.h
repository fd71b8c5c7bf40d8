/* Debian keeps libiberty's headers in a folder; Fedora and RHEL do not. */
#include "opscope_features.h"

#ifdef HAVE_LIBIBERTY_FOLDER
#include_next <libiberty/demangle.h>
#else
#include <demangle.h>
#endif
