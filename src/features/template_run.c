#include "features/template_tree.h"

/* Nested ranges must not keep a controller from its other work. */
enum {
    MAX_STEPS = 100000,
    MAX_BYTES_MADE = 1 << 20,
};

struct variable {
    struct str name;
    struct datum value;
};

struct interpreter {
    struct template_run run;
    matched_vec data;
    struct text *out;
    VEC(struct variable) variables;
    size_t steps;
    size_t bytes_made;
};

static bool take_field(const struct interpreter *interpreter, struct str name, struct datum *datum)
{
    const struct cluster *cluster = interpreter->run.cluster;
    if (datum->type == DATUM_HIT && hit_field(cluster, datum->hits, name, &datum->text)) {
        datum->type = DATUM_TEXT;
        return true;
    }
    EACH (matched, interpreter->data) {
        struct str feature = sym_str(&cluster->symbols, matched->spelling);
        const struct str domain = str_cut(&feature, '.');
        if (datum->type == DATUM_ROOT && str_equal(domain, name))
            *datum = (struct datum){DATUM_DOMAIN, .text = domain};
        else if (datum->type == DATUM_DOMAIN && str_equal(domain, datum->text) &&
                 str_equal(feature, name))
            *datum =
                (struct datum){DATUM_LIST, .hits = matched->hits.at, .count = matched->hits.len};
        else
            continue;
        return true;
    }
    return error_set(interpreter->run.err, "there is no .%.*s in what matched", STR_BRIEF(name));
}

static struct variable *variable_named(const struct interpreter *interpreter, struct str name)
{
    for (size_t i = interpreter->variables.len; i-- > 0;)
        if (str_equal(interpreter->variables.at[i].name, name))
            return &interpreter->variables.at[i];
    error_set(interpreter->run.err, "there is no variable $%.*s", STR_BRIEF(name));
    return NULL;
}

static bool spend(struct interpreter *interpreter, size_t bytes)
{
    interpreter->bytes_made += bytes;
    return (++interpreter->steps <= MAX_STEPS && interpreter->bytes_made <= MAX_BYTES_MADE) ||
           error_set(interpreter->run.err, "it takes too many steps, or makes too much text");
}

static bool evaluate(struct interpreter *interpreter, const struct operand *operand,
                     const struct datum *dot, struct datum *result);

static bool call(struct interpreter *interpreter, const struct operand *operand,
                 const struct datum *dot, struct datum *result)
{
    const struct template_function *function = operand->function;
    struct datum *arguments =
        NEW_ARRAY(interpreter->run.arena, struct datum, operand->arguments.len);
    for (size_t i = 0; i < operand->arguments.len; i++) {
        if (!evaluate(interpreter, &operand->arguments.at[i], dot, &arguments[i]))
            return false;
        *result = arguments[i];
        if (!function->call && datum_is_true(result) == (strcmp(function->name, "or") == 0))
            break;
    }
    return !function->call ||
           (function->call(&interpreter->run, function->name,
                           (datum_list){arguments, operand->arguments.len}, result) &&
            spend(interpreter, result->text.len));
}

static bool evaluate(struct interpreter *interpreter, const struct operand *operand,
                     const struct datum *dot, struct datum *result)
{
    const struct variable *variable =
        operand->kind == OPERAND_VARIABLE ? variable_named(interpreter, operand->variable) : NULL;
    *result = variable ? variable->value : operand->kind == OPERAND_DOT ? *dot : operand->literal;
    if ((operand->kind == OPERAND_VARIABLE && !variable) || !spend(interpreter, 0) ||
        (operand->kind == OPERAND_CALL && !call(interpreter, operand, dot, result)) ||
        (operand->kind == OPERAND_GROUP &&
         !evaluate(interpreter, operand->arguments.at, dot, result)))
        return false;
    EACH (field, operand->fields)
        if (!take_field(interpreter, *field, result))
            return false;
    return true;
}

static void declare(struct interpreter *interpreter, struct str name, struct datum value)
{
    if (name.len)
        PUSH(interpreter->run.arena, interpreter->variables, (struct variable){name, value});
}

static bool run_pieces(struct interpreter *interpreter, const struct template *template,
                       const struct datum *dot);

static bool run_range(struct interpreter *interpreter, const struct piece *piece,
                      const struct datum *list, const struct datum *dot)
{
    const size_t outer = interpreter->variables.len;
    if (list->type != DATUM_LIST)
        return error_set(interpreter->run.err, "range is supported only over a feature's matches");
    for (size_t i = 0; i < list->count; i++) {
        const struct datum element = {DATUM_HIT, .hits = &list->hits[i]};
        declare(interpreter, piece->index_variable,
                (struct datum){DATUM_INT, .number = (int64_t)i});
        declare(interpreter, piece->variable, element);
        if (!spend(interpreter, 0) || !run_pieces(interpreter, &piece->body, &element))
            return false;
        interpreter->variables.len = outer;
    }
    return list->count || run_pieces(interpreter, &piece->otherwise, dot);
}

static bool run_action(struct interpreter *interpreter, const struct piece *piece,
                       const struct datum *value)
{
    struct variable *variable =
        piece->assigns ? variable_named(interpreter, piece->variable) : NULL;
    if (!piece->variable.len)
        return datum_print(&interpreter->run, value, interpreter->out) &&
               spend(interpreter, value->text.len);
    if (variable)
        variable->value = *value;
    else
        declare(interpreter, piece->variable, *value);
    return variable || !piece->assigns;
}

static bool run_piece(struct interpreter *interpreter, const struct piece *piece,
                      const struct datum *dot)
{
    const size_t outer = interpreter->variables.len;
    struct datum value;
    if (piece->kind == PIECE_TEXT) {
        text_add(interpreter->out, piece->text);
        return spend(interpreter, piece->text.len);
    }
    if (!evaluate(interpreter, &piece->value, dot, &value))
        return false;
    if (piece->kind == PIECE_ACTION)
        return run_action(interpreter, piece, &value);
    if (piece->kind == PIECE_RANGE)
        return run_range(interpreter, piece, &value, dot);
    declare(interpreter, piece->variable, value);
    const bool ok = datum_is_true(&value) ? run_pieces(interpreter, &piece->body,
                                                       piece->kind == PIECE_WITH ? &value : dot)
                                          : run_pieces(interpreter, &piece->otherwise, dot);
    interpreter->variables.len = outer;
    return ok;
}

static bool run_pieces(struct interpreter *interpreter, const struct template *template,
                       const struct datum *dot)
{
    const size_t outer = interpreter->variables.len;
    EACH (piece, template->pieces)
        if (!run_piece(interpreter, piece, dot))
            return false;
    interpreter->variables.len = outer;
    return true;
}

bool template_run(const struct template *template, const struct cluster *cluster, matched_vec data,
                  struct text *out, struct error *err)
{
    const struct datum root = {.type = DATUM_ROOT};
    struct interpreter interpreter = {.run = {cluster, out->arena, err}, .data = data, .out = out};
    PUSH(out->arena, interpreter.variables, (struct variable){STR(""), root});
    return run_pieces(&interpreter, template, &root);
}
