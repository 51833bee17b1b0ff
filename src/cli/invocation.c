#include "cli/invocation.h"

#include <errno.h>

const char *invoked_as(void)
{
    return chars_equal(program_invocation_short_name, "kubectl-stowage") ? "kubectl stowage"
                                                                         : "stowage";
}

bool invoked_to_complete(void)
{
    return chars_equal(program_invocation_short_name, "kubectl_complete-stowage");
}

/* Where the program's name stands as a command in `line`, or NULL. */
static const char *find_command(struct str line)
{
    const char *name = memmem(line.at, line.len, "stowage ", strlen("stowage "));
    if (!name || name == line.at)
        return NULL;
    const struct str before = str_trim((struct str){line.at, (size_t)(name - line.at)});
    return !before.len || str_is(before, "Usage:") || str_ends_with(before, "|") ? name : NULL;
}

void print_usage(FILE *out, const char *usage)
{
    for (struct str rest = str_of(usage); rest.len;) {
        const struct str line = str_cut(&rest, '\n');
        const char *name = find_command(line), *after = name ? name + strlen("stowage") : line.at;
        if (name)
            fprintf(out, "%.*s%s", (int)(name - line.at), line.at, invoked_as());
        fprintf(out, "%.*s\n", (int)(line.at + line.len - after), after);
    }
}

word_vec command_first(struct arena *arena, word_vec words)
{
    size_t command = 0;
    while (command < words.len) {
        const char *word = words.at[command];
        const struct str name = {word, strcspn(word, "=")};
        if (!str_among(name, "--kubeconfig --context"))
            break;
        command += word[name.len] ? 1 : 2;
    }
    if (!command || command >= words.len)
        return words;

    /* A subcommand stays next to its command, and a later flag still overrides an earlier one. */
    size_t flags = command + 1;
    word_vec moved = {0};
    while (flags < words.len && words.at[flags][0] != '-')
        flags++;
    for (size_t i = 0; i < words.len; i++)
        PUSH(arena, moved, words.at[i < flags ? (command + i) % flags : i]);
    return moved;
}
