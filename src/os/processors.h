/* How many threads the process can keep busy. */
#ifndef OS_PROCESSORS_H
#define OS_PROCESSORS_H

#include "base/macros.h"

/* The processors that it may run on, or its container's CPU limit if that is lower. */
size_t processors_available(void);

/* The lowest CPU limit of the process's control group and those above it, rounded up; SIZE_MAX if
 * there is none. `root` holds proc and sys, and is "" but in tests. */
size_t processors_allowed(const char *root);

#endif
