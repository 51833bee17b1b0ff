#include "cli/synopsis.h"

#include <ctype.h>
#include <stdlib.h>

#include "cli/invocation.h"

static const char *capture_help(struct arena *arena, const struct command *command,
                                const char *subcommand)
{
    const char *const words[] = {subcommand, "--help"};
    char *bytes = NULL;
    size_t len = 0;
    struct page page = {.out = open_memstream(&bytes, &len), .width = INT32_MAX};
    if (!page.out)
        return "";
    command->run(&page, subcommand ? 2 : 1, (char *const *)words + !subcommand);
    const char *help = fclose(page.out) == 0 ? str_chars(arena, (struct str){bytes, len}) : "";
    arena_free(&page.arena);
    free(bytes);
    return help;
}

/* `head` is as "-o, --output text|json". */
static struct flag read_flag(struct arena *arena, struct str head, struct str help)
{
    struct flag flag = {.type = FLAG_SWITCH, .help = str_chars(arena, help)};
    if (!str_starts_with(head, "--"))
        flag.letter = str_cut(&head, ' ').at[1];
    flag.name = str_chars(arena, str_cut(&head, ' ')) + strlen("--");
    if (!head.len)
        return flag;
    flag.argument = str_chars(arena, head);
    flag.type = !islower((unsigned char)head.at[0]) ? FLAG_WORD
                : strchr(flag.argument, ',')        ? FLAG_SET
                                                    : FLAG_CHOICE;
    return flag;
}

/* "a | b" becomes the one operand "a|b". The operands end where the flags begin. */
static word_vec read_form(struct arena *arena, struct str rest)
{
    word_vec form = {0};
    while (rest.len) {
        const struct str word = str_cut(&rest, ' ');
        if (str_starts_with(word, "-") || str_starts_with(word, "[-") || str_is(word, "[flags]"))
            break;
        if (str_is(word, "|") && form.len) {
            const struct str other = str_cut(&rest, ' ');
            LAST(form) = arena_format(arena, "%s|%.*s", LAST(form), STR_ARG(other));
        } else if (word.len) {
            PUSH(arena, form, str_chars(arena, word));
        }
    }
    return form;
}

struct synopsis synopsis_read(struct arena *arena, const struct command *command,
                              const char *subcommand)
{
    const char *help = capture_help(arena, command, subcommand);
    const char *flags = strstr(help, "\nFlags:\n");
    const char *start = arena_format(arena, "%s %s ", invoked_as(), command->name);
    struct synopsis synopsis = {
        .name =
            subcommand ? arena_format(arena, "%s %s", command->name, subcommand) : command->name,
        .usage = flags ? str_chars(arena, (struct str){help, (size_t)(flags - help)}) : help,
        .line.arena = arena};

    struct str rest = str_of(synopsis.usage);
    for (struct str line = str_cut(&rest, '\n'); line.len; line = str_cut(&rest, '\n')) {
        const char *found = strstr(str_chars(arena, line), start);
        if (found)
            PUSH(arena, synopsis.forms, read_form(arena, str_of(found + strlen(start))));
    }
    for (rest = str_of(flags ? flags + strlen("\nFlags:\n") : ""); str_starts_with(rest, "  -");) {
        const struct str head = str_trim(str_cut(&rest, '\n'));
        const struct str text = str_starts_with(rest, "   ") ? str_cut(&rest, '\n') : STR("");
        PUSH(arena, synopsis.line.flags, read_flag(arena, head, str_trim(text)));
    }
    return synopsis;
}

bool is_literal(struct str word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!islower((unsigned char)word.at[i]) && !is_digit(word.at[i]) && word.at[i] != '-')
            return false;
    return word.len;
}

word_vec synopsis_subcommands(const struct synopsis *synopsis)
{
    word_vec names = {0};
    EACH (form, synopsis->forms)
        if (form->len && is_literal(str_of(form->at[0])) &&
            !(names.len && chars_equal(LAST(names), form->at[0])))
            PUSH(synopsis->line.arena, names, form->at[0]);
    return names;
}
