/* `stowage discover` alone. It runs on every node, so it loads no solver and no HTTP server. */
#include "cli/commands.h"

int main(int argc, char **argv)
{
    struct page out = page_for(stdout);
    if (argc == 2 && chars_equal(argv[1], "--version")) {
        puts("stowage " STOWAGE_VERSION);
        return (int)finish(&out, EXIT_DONE);
    }
    return (int)finish(&out, command_discover(&out, argc - 1, argv + 1));
}
