/* Paths as a process would see them whose root is some folder. */
#ifndef DISCOVERY_ROOTED_PATH_H
#define DISCOVERY_ROOTED_PATH_H

#include <limits.h>

#include "base/macros.h"

/* Writes where `path` leads. Neither ".." nor a symbolic link leaves `root`. A NULL root is the
 * process's own, with its working directory. A failure leaves its cause in errno. */
MUST_USE bool rooted_path(const char *root, const char *path, char resolved[static PATH_MAX]);

#endif
