#include "cli/flags.h"

#include "model/amounts.h"

void flags_add(struct command_line *line, const struct flag *flags, size_t count)
{
    for (size_t i = 0; i < count; i++)
        PUSH(line->arena, line->flags, flags[i]);
}

static bool set_choice(const struct flag *flag, const char *given, struct error *err)
{
    unsigned place = 0;
    for (struct str rest = str_of(flag->argument); rest.len; place++) {
        if (str_is(str_cut(&rest, '|'), given)) {
            *(unsigned *)flag->value = place;
            return true;
        }
    }
    return error_set(err, "expected one of %s", flag->argument);
}

static bool set_number(const struct flag *flag, struct str given, struct error *err)
{
    int64_t count;
    double number;
    if (flag->type == FLAG_COUNT) {
        if (!str_to_int(given, &count) || count < 0)
            return error_set(err, "expected a whole number, 0 or more");
        *(uint64_t *)flag->value = (uint64_t)count;
    } else if (flag->type == FLAG_PERCENT) {
        given.len -= str_ends_with(given, "%");
        if (!str_to_double(given, &number) || number < 0 || number > 100)
            return error_set(err, "expected a percentage from 0 to 100");
        *(double *)flag->value = number / 100;
    } else {
        if (!str_to_double(given, &number) || number < 0 || number > MAX_PRICE)
            return error_set(err, "expected a price an hour from 0 to %d", MAX_PRICE);
        *(money *)flag->value = money_of(number);
    }
    return true;
}

static bool set_value(struct command_line *line, const struct flag *flag, const char *given,
                      struct error *err)
{
    switch (flag->type) {
    case FLAG_SWITCH:
        *(bool *)flag->value = strcmp(given, "true") == 0;
        return str_among(str_of(given), "true false") || error_set(err, "expected true or false");
    case FLAG_WORDS:
        PUSH(line->arena, *(word_vec *)flag->value, given);
        return true;
    case FLAG_WORD:
        *(const char **)flag->value = given;
        return true;
    case FLAG_CHOICE:
        return set_choice(flag, given, err);
    default:
        return set_number(flag, str_of(given), err);
    }
}

/* Finds the flag that `word` names. `attached` gets the value within the word, or NULL. */
static const struct flag *find_flag(const struct command_line *line, const char *word,
                                    const char **attached)
{
    const bool is_long = word[1] == '-';
    const struct str name = {word + 2, is_long ? strcspn(word + 2, "=") : 0};
    const char *rest = name.at + name.len;
    *attached = *rest ? rest + (*rest == '=') : NULL;
    EACH (flag, line->flags)
        if (is_long ? str_is(name, flag->name) : flag->letter == word[1])
            return flag;
    return NULL;
}

bool flags_parse(struct command_line *line, int argc, char *const *argv, struct error *err)
{
    for (int i = 0; i < argc; i++) {
        const char *word = argv[i], *given;
        if (word[0] != '-' || !word[1]) {
            PUSH(line->arena, line->operands, word);
            continue;
        }
        if (str_among(str_of(word), "-h --help")) {
            line->wants_help = true;
            return true;
        }
        const struct flag *flag = find_flag(line, word, &given);
        if (!flag)
            return error_set(err, "unknown flag %.80s: see --help", word);
        if (!given && flag->type != FLAG_SWITCH && i + 1 == argc)
            return error_set(err, "--%s needs a value: %s", flag->name, flag->argument);
        if (!given)
            given = flag->type == FLAG_SWITCH ? "true" : argv[++i];
        if (!set_value(line, flag, given, err))
            return error_prefix(err, "--%s \"%.80s\"", flag->name, given);
    }
    return true;
}

void flags_print_help(struct page *page, const struct command_line *line)
{
    page_line(page, TONE_HEADING, "Flags:");
    EACH (flag, line->flags) {
        const char *letter = flag->letter ? arena_format(&page->arena, "-%c, ", flag->letter) : "";
        page_line(page, TONE_PLAIN, "  %s--%s%s%s", letter, flag->name, flag->argument ? " " : "",
                  flag->argument ? flag->argument : "");
        page_wrap(page, TONE_PLAIN, 6, flag->help);
    }
}
