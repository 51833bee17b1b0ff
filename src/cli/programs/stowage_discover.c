/* `stowage discover` alone. It runs on every node, so it loads no solver and no HTTP server. */
#include "cli/commands.h"

int main(int argc, char **argv)
{
    struct page out = page_for(stdout);
    return (int)finish(&out, command_discover(&out, argc - 1, argv + 1));
}
