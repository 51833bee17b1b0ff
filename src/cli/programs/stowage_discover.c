/* `stowage discover` alone. It runs on every node, so it loads no solver and no HTTP server. */
#include "cli/commands.h"

int main(int argc, char **argv)
{
    struct standard_output output;
    output_open(&output);
    if (argc == 2 && chars_equal(argv[1], "--version")) {
        fputs("stowage " STOWAGE_VERSION "\n", output.page.out);
        return (int)output_close(&output, EXIT_DONE);
    }
    return (int)output_close(&output, command_discover(&output.page, argc - 1, argv + 1));
}
