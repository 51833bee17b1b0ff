#include "cli/commands.h"
#include "cli/flags.h"

static const char usage[] =
    "Usage: stowage completion bash|zsh|fish\n"
    "\n"
    "Prints the script that completes commands, flags and their values in that shell.\n"
    "make install and the Debian package include all three.\n"
    "\n"
    "Examples:\n"
    "  # In ~/.bashrc, or in ~/.zshrc after compinit\n"
    "  source <(stowage completion bash)\n"
    "  source <(stowage completion zsh)\n"
    "\n"
    "  stowage completion fish > ~/.config/fish/completions/stowage.fish\n"
    "\n";

static const char bash[] = {
#include "completion_bash.inc"
};
static const char zsh[] = {
#include "completion_zsh.inc"
};
static const char fish[] = {
#include "completion_fish.inc"
};

static bool print_script(struct page *out, word_vec operands, struct error *err)
{
    static const struct {
        const char *shell;
        const char *script;
    } scripts[] = {{"bash", bash}, {"zsh", zsh}, {"fish", fish}};
    for (size_t i = 0; operands.len == 1 && i < ARRAY_LEN(scripts); i++) {
        if (chars_equal(operands.at[0], scripts[i].shell)) {
            fputs(scripts[i].script, out->out);
            return true;
        }
    }
    return error_set(err, "name one shell: bash, zsh or fish");
}

enum exit_code command_completion(struct page *out, int argc, char *const *argv)
{
    struct command_line line = {.arena = &out->arena};
    struct error err;
    const bool ok =
        flags_parse(&line, argc, argv, &err) &&
        (flags_help_if_asked(out, &line, usage) || print_script(out, line.operands, &err));
    return ok ? EXIT_DONE : refuse(&err);
}
