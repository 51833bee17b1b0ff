#include "cli/commands.h"

static const struct command {
    const char *name;
    enum exit_code (*run)(struct page *out, int argc, char *const *argv);
    const char *summary;
} commands[] = {
    {"plan", command_plan, "Print what to launch, place, move and remove; changes nothing"},
    {"explain", command_explain,
     "Tell why a pod is pending or a node stays, and what would change that"},
    {"prune", command_prune, "Take Stowage's labels, taints, holds and webhook off a cluster"},
    {"webhook", command_webhook, "Serve the mutating webhook alone"},
    {"run", command_run, "Schedule pods, launch nodes and consolidate on a live cluster"},
    {"catalog", command_catalog, "List instance types and prices"},
    {"discover", command_discover, "Read this machine's features, or publish them for its node"},
};

static void print_help(FILE *out)
{
    fputs("Stowage decides where Kubernetes pods run, and which machines exist to run them.\n\n"
          "Usage: stowage COMMAND [flags]\n\nCommands:\n",
          out);
    for (size_t i = 0; i < ARRAY_LEN(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs(
        "\nExamples:\n"
        "  stowage plan\n"
        "  stowage plan -f nodepool.yaml -f deployments/\n"
        "  stowage catalog list 'm7i.*'\n\n"
        "\"stowage COMMAND --help\" describes a command, and \"stowage --version\" the release.\n",
        out);
}

static enum exit_code dispatch(struct page *out, int argc, char *const *argv)
{
    struct error err;
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    const bool wants_help = str_among(str_of(argv[1]), "help --help -h");
    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(out, argc - 2, argv + 2);
        if (wants_help && argc > 2 && strcmp(argv[2], commands[i].name) == 0)
            return commands[i].run(out, 1, (char *const[]){"--help"});
    }
    if (wants_help) {
        print_help(stdout);
    } else if (str_among(str_of(argv[1]), "version --version")) {
        puts("stowage " STOWAGE_VERSION);
    } else {
        error_set(&err, "unknown command \"%.80s\": see stowage --help", argv[1]);
        return refuse(&err);
    }
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    struct page out = page_for(stdout);
    return (int)finish(&out, dispatch(&out, argc, argv));
}
