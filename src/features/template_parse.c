#include "features/template_tree.h"

enum {
    MAX_SOURCE_BYTES = 64 * 1024,
    MAX_NESTING = 32,
};

struct parser {
    struct arena *arena;
    struct str rest;
    struct error *err;
    int depth;
};

static void advance(struct parser *parser, size_t count)
{
    parser->rest = (struct str){parser->rest.at + count, parser->rest.len - count};
}

static char next(const struct parser *parser)
{
    return parser->rest.len ? parser->rest.at[0] : '\0';
}

static bool take(struct parser *parser, const char *token)
{
    const bool is_there = str_starts_with(parser->rest, token);
    advance(parser, is_there ? strlen(token) : 0);
    return is_there;
}

static void skip_space(struct parser *parser)
{
    while (next(parser) && strchr(" \t\r\n", next(parser)))
        advance(parser, 1);
}

static struct str take_word(struct parser *parser)
{
    const char *start = parser->rest.at;
    while (is_digit(next(parser)) || next(parser) == '_' ||
           ((next(parser) | 32) >= 'a' && (next(parser) | 32) <= 'z'))
        advance(parser, 1);
    return (struct str){start, (size_t)(parser->rest.at - start)};
}

static bool unexpected(const struct parser *parser)
{
    struct str rest = parser->rest;
    const struct str line = str_cut(&rest, '\n');
    return parser->rest.len ? error_set(parser->err, "\"%.*s\" is not supported here",
                                        (int)MIN(line.len, 30), line.at)
                            : error_set(parser->err, "an action has no }}");
}

static bool at_end_of_command(struct parser *parser)
{
    skip_space(parser);
    return !next(parser) || strchr("|)}", next(parser)) || str_starts_with(parser->rest, "-}}");
}

static bool parse_string(struct parser *parser, struct datum *literal)
{
    const char quote = next(parser);
    struct text text = {.arena = parser->arena};
    for (advance(parser, 1); next(parser) != quote; advance(parser, 1)) {
        const char *escape =
            quote == '"' && take(parser, "\\") ? strchr("n\nt\t\\\\\"\"", next(parser)) : "";
        if (!next(parser) || !escape || (*escape && next(parser) < ' '))
            return unexpected(parser);
        text_add(&text, (struct str){*escape ? escape + 1 : parser->rest.at, 1});
    }
    advance(parser, 1);
    *literal = (struct datum){DATUM_TEXT, .text = {text_chars(&text), text.len}};
    return true;
}

static bool parse_word(struct parser *parser, struct operand *operand)
{
    const struct parser before = *parser;
    const bool is_negative = take(parser, "-");
    const struct str word = take_word(parser);
    if (word.len && is_digit(word.at[0]) && next(parser) != '.' &&
        (word.at[0] != '0' || word.len == 1) && str_to_int(word, &operand->literal.number)) {
        operand->literal.type = DATUM_INT;
        operand->literal.number *= is_negative ? -1 : 1;
        return true;
    }
    if (is_negative || !word.len || is_digit(word.at[0]))
        return unexpected(&before);
    if (str_among(word, "true false")) {
        operand->literal = (struct datum){DATUM_BOOL, .number = str_is(word, "true")};
        return true;
    }
    operand->kind = OPERAND_CALL;
    operand->function = template_function_named(word);
    return operand->function ||
           error_set(parser->err, "\"%.*s\" is not supported", STR_BRIEF(word));
}

static bool parse_pipeline(struct parser *parser, struct operand *result);

static bool parse_operand(struct parser *parser, struct operand *operand)
{
    *operand = (struct operand){0};
    if (next(parser) == '"' || next(parser) == '`')
        return parse_string(parser, &operand->literal);
    if (take(parser, "(")) {
        struct operand inner;
        if (!parse_pipeline(parser, &inner))
            return false;
        if (!take(parser, ")"))
            return unexpected(parser);
        operand->kind = OPERAND_GROUP;
        PUSH(parser->arena, operand->arguments, inner);
    } else if (take(parser, "$")) {
        operand->kind = OPERAND_VARIABLE;
        operand->variable = take_word(parser);
    } else if (next(parser) == '.') {
        operand->kind = OPERAND_DOT;
    } else {
        return parse_word(parser, operand);
    }
    while (take(parser, ".")) {
        const struct str field = take_word(parser);
        if (!field.len)
            return (operand->kind == OPERAND_DOT && !operand->fields.len) || unexpected(parser);
        PUSH(parser->arena, operand->fields, field);
    }
    return true;
}

static bool has_its_arguments(const struct parser *parser, const struct operand *operand)
{
    return operand->kind != OPERAND_CALL ||
           (operand->arguments.len >= operand->function->least_arguments &&
            operand->arguments.len <= operand->function->most_arguments) ||
           error_set(parser->err, "%s has the wrong number of arguments", operand->function->name);
}

/* What comes down a pipe is the next command's last argument. */
static bool parse_pipeline(struct parser *parser, struct operand *result)
{
    const int depth = parser->depth;
    bool is_piped = false;
    do {
        struct operand command, argument;
        skip_space(parser);
        if (++parser->depth > MAX_NESTING)
            return error_set(parser->err, "it is nested too deeply");
        if (!parse_operand(parser, &command))
            return false;
        while (command.kind == OPERAND_CALL && !at_end_of_command(parser)) {
            if (!parse_operand(parser, &argument) || !has_its_arguments(parser, &argument))
                return false;
            PUSH(parser->arena, command.arguments, argument);
        }
        if (!at_end_of_command(parser))
            return unexpected(parser);
        if (is_piped && command.kind != OPERAND_CALL)
            return error_set(parser->err, "only a function can follow a |");
        if (is_piped)
            PUSH(parser->arena, command.arguments, *result);
        if (!has_its_arguments(parser, &command))
            return false;
        *result = command;
    } while ((is_piped = take(parser, "|")));
    parser->depth = depth;
    return true;
}

/* "$x :=", "$x =" or "$i, $x :=", if one is there. */
static void parse_variables(struct parser *parser, struct piece *piece)
{
    struct parser ahead = *parser;
    struct str index = STR(""), name = STR("");
    skip_space(&ahead);
    if (take(&ahead, "$"))
        name = take_word(&ahead);
    skip_space(&ahead);
    if (piece->kind == PIECE_RANGE && take(&ahead, ",")) {
        skip_space(&ahead);
        index = name;
        name = take(&ahead, "$") ? take_word(&ahead) : STR("");
        skip_space(&ahead);
    }
    const bool assigns = piece->kind == PIECE_ACTION && take(&ahead, "=");
    if (!name.len || !(assigns || take(&ahead, ":=")))
        return;
    piece->variable = name;
    piece->index_variable = index;
    piece->assigns = assigns;
    *parser = ahead;
}

static bool close_action(struct parser *parser)
{
    skip_space(parser);
    if (!take(parser, "-}}"))
        return take(parser, "}}") || unexpected(parser);
    skip_space(parser);
    return true;
}

static bool take_keyword(struct parser *parser, const char *keyword)
{
    struct parser ahead = *parser;
    skip_space(&ahead);
    if (!str_is(take_word(&ahead), keyword))
        return false;
    *parser = ahead;
    return true;
}

/* Reads the text before the next action, and that action's {{. False at the end. */
static bool open_action(struct parser *parser, struct template *template)
{
    const char *start = memmem(parser->rest.at, parser->rest.len, "{{", 2);
    struct str text = {parser->rest.at,
                       start ? (size_t)(start - parser->rest.at) : parser->rest.len};
    advance(parser, text.len);
    if (take(parser, "{{") && parser->rest.len > 1 && next(parser) == '-' &&
        strchr(" \t\r\n", parser->rest.at[1])) {
        const struct str kept = str_trim_space(text);
        text.len = kept.len ? (size_t)(kept.at - text.at) + kept.len : 0;
        advance(parser, 2);
    }
    if (text.len)
        PUSH(parser->arena, template->pieces, (struct piece){PIECE_TEXT, .text = text});
    return start;
}

enum ending {
    ENDS_WITH_TEXT,
    ENDS_WITH_END,
    ENDS_WITH_ELSE,
    ENDS_BADLY
};

static enum ending parse_pieces(struct parser *parser, struct template *template);

static bool parse_action(struct parser *parser, struct piece *piece)
{
    parse_variables(parser, piece);
    if (!parse_pipeline(parser, &piece->value) || !close_action(parser))
        return false;
    if (piece->kind == PIECE_ACTION)
        return true;
    parser->depth++;
    enum ending ending = parse_pieces(parser, &piece->body);
    if (ending == ENDS_WITH_ELSE && piece->kind == PIECE_IF && take_keyword(parser, "if")) {
        struct piece chained = {.kind = PIECE_IF};
        ending = parse_action(parser, &chained) ? ENDS_WITH_END : ENDS_BADLY;
        PUSH(parser->arena, piece->otherwise.pieces, chained);
    } else if (ending == ENDS_WITH_ELSE) {
        ending = close_action(parser) ? parse_pieces(parser, &piece->otherwise) : ENDS_BADLY;
    }
    parser->depth--;
    return ending == ENDS_WITH_END ||
           (ending != ENDS_BADLY && error_set(parser->err, "an if, with or range has no {{end}}"));
}

static enum ending parse_pieces(struct parser *parser, struct template *template)
{
    while (open_action(parser, template)) {
        struct piece piece = {.kind = PIECE_ACTION};
        if (take(parser, "/*")) {
            while (parser->rest.len && !take(parser, "*/"))
                advance(parser, 1);
            if (!close_action(parser))
                return ENDS_BADLY;
            continue;
        }
        if (take_keyword(parser, "end"))
            return close_action(parser) ? ENDS_WITH_END : ENDS_BADLY;
        if (take_keyword(parser, "else"))
            return ENDS_WITH_ELSE;
        if (take_keyword(parser, "if"))
            piece.kind = PIECE_IF;
        else if (take_keyword(parser, "with"))
            piece.kind = PIECE_WITH;
        else if (take_keyword(parser, "range"))
            piece.kind = PIECE_RANGE;
        if (!parse_action(parser, &piece))
            return ENDS_BADLY;
        PUSH(parser->arena, template->pieces, piece);
    }
    return ENDS_WITH_TEXT;
}

const struct template *template_parse(struct arena *arena, struct str source, struct error *err)
{
    struct parser parser = {arena, source, err, 0};
    struct template *template = NEW(arena, struct template);
    if (source.len > MAX_SOURCE_BYTES) {
        error_set(err, "it is longer than 64 KiB");
        return NULL;
    }
    const enum ending ending = parse_pieces(&parser, template);
    if (ending == ENDS_WITH_END || ending == ENDS_WITH_ELSE)
        error_set(err, "an {{end}} or {{else}} belongs to nothing");
    return ending == ENDS_WITH_TEXT ? template : NULL;
}
