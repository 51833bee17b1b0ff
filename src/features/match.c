#include "features/match.h"

struct matcher {
    struct tester *tester;
    const struct feature_term *term;
    const struct feature *feature;
    struct arena *arena;
    struct matched_feature *found; /* or NULL */
};

const struct feature *feature_find(feature_list features, sym name)
{
    EACH (feature, features)
        if (feature->name == name)
            return feature;
    return NULL;
}

sym element_value(label_list elements, sym name)
{
    size_t low = 0, high = elements.len;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (elements.at[middle].key < name)
            low = middle + 1;
        else
            high = middle;
    }
    return low < elements.len && elements.at[low].key == name ? elements.at[low].value : NONE;
}

static enum truth test(const struct matcher *matcher, const struct expression *expression,
                       sym value)
{
    struct tester *tester = matcher->tester;
    const enum truth truth = expression_test(tester, expression, value);
    if (truth == TRUTH_ERROR)
        error_prefix(&tester->fault, "%.80s: %.80s",
                     name_of(tester->cluster, matcher->term->spelling),
                     expression == &matcher->term->name_test
                         ? "matchName"
                         : name_of(tester->cluster, expression->element));
    return truth;
}

/* Flags and attributes from `first` on stay in the order of their names. */
static void add_hit(const struct matcher *matcher, size_t first, struct hit hit)
{
    const struct cluster *cluster = matcher->tester->cluster;
    struct matched_feature *found = matcher->found;
    if (!found)
        return;
    PUSH(matcher->arena, found->hits, hit);
    for (size_t i = found->hits.len - 1; hit.kind != FEATURE_INSTANCES && i > first &&
                                         strcmp(name_of(cluster, found->hits.at[i - 1].element.key),
                                                name_of(cluster, hit.element.key)) > 0;
         i--) {
        found->hits.at[i] = found->hits.at[i - 1];
        found->hits.at[i - 1] = hit;
    }
}

static size_t hit_count(const struct matcher *matcher)
{
    return matcher->found ? matcher->found->hits.len : 0;
}

/* A feature that has both passes if either side does; but an element is absent only from both. */
static enum truth match_elements(const struct matcher *matcher)
{
    const struct feature *feature = matcher->feature;
    const size_t first = hit_count(matcher);
    EACH (expression, matcher->term->expressions) {
        const sym value = element_value(feature->attributes, expression->element);
        const bool tests_presence = expression->op <= MATCH_DOES_NOT_EXIST,
                   is_flag = value == NONE && tests_presence &&
                             element_value(feature->flags, expression->element) != NONE;
        const enum truth truth = test(matcher, expression, is_flag ? SYM_EMPTY : value);
        if (truth != TRUTH_TRUE) {
            if (matcher->found)
                matcher->found->hits.len = first;
            return truth;
        }
        add_hit(matcher, first,
                (struct hit){is_flag || !(feature->kinds & FEATURE_ATTRIBUTES) ? FEATURE_FLAGS
                                                                               : FEATURE_ATTRIBUTES,
                             {expression->element, value == NONE ? SYM_EMPTY : value},
                             {0}});
    }
    return TRUTH_TRUE;
}

static enum truth match_instances(const struct matcher *matcher)
{
    enum truth any = TRUTH_FALSE;
    EACH (instance, matcher->feature->instances) {
        enum truth all = TRUTH_TRUE;
        for (size_t i = 0; i < matcher->term->expressions.len && all == TRUTH_TRUE; i++) {
            const struct expression *expression = &matcher->term->expressions.at[i];
            all = test(matcher, expression, element_value(*instance, expression->element));
        }
        if (all == TRUTH_ERROR)
            return all;
        if (all == TRUTH_TRUE)
            add_hit(matcher, 0, (struct hit){FEATURE_INSTANCES, .attributes = *instance});
        any = MAX(any, all);
    }
    return any;
}

static enum truth match_names_of(const struct matcher *matcher, label_list elements,
                                 enum feature_kind kind, size_t first)
{
    enum truth any = TRUTH_FALSE;
    EACH (element, elements) {
        const enum truth truth = test(matcher, &matcher->term->name_test, element->key);
        if (truth == TRUTH_TRUE)
            add_hit(matcher, first, (struct hit){kind, *element, elements});
        if (truth == TRUTH_ERROR ||
            (truth == TRUTH_TRUE && (kind == FEATURE_INSTANCES || !matcher->found)))
            return truth;
        any = MAX(any, truth);
    }
    return any;
}

/* The truths are in an order in which an error outweighs a match, and a match a mismatch. */
static enum truth match_names(const struct matcher *matcher)
{
    const size_t first = hit_count(matcher);
    const enum truth flags = match_names_of(matcher, matcher->feature->flags, FEATURE_FLAGS, first),
                     attributes = match_names_of(matcher, matcher->feature->attributes,
                                                 FEATURE_ATTRIBUTES, first);
    enum truth any = MAX(flags, attributes);
    EACH (instance, matcher->feature->instances) {
        const enum truth truth = match_names_of(matcher, *instance, FEATURE_INSTANCES, first);
        any = MAX(any, truth);
    }
    return any;
}

static enum truth match_term(const struct matcher *matcher)
{
    enum truth truth = TRUTH_TRUE;
    if (matcher->term->has_expressions) {
        const enum truth elements = matcher->feature->kinds & (FEATURE_FLAGS | FEATURE_ATTRIBUTES)
                                        ? match_elements(matcher)
                                        : TRUTH_FALSE,
                         instances = match_instances(matcher);
        truth = MAX(elements, instances);
    }
    return truth == TRUTH_TRUE && matcher->term->has_name_test ? match_names(matcher) : truth;
}

static struct matched_feature *slot_for(struct arena *arena, matched_vec *matched, sym spelling)
{
    EACH (known, *matched)
        if (known->spelling == spelling)
            return known;
    PUSH(arena, *matched, (struct matched_feature){.spelling = spelling});
    return &LAST(*matched);
}

enum truth terms_match(struct tester *tester, term_vec terms, feature_list features,
                       struct arena *arena, matched_vec *matched)
{
    EACH (term, terms) {
        const struct matcher matcher = {tester, term, feature_find(features, term->feature), arena,
                                        matched ? slot_for(arena, matched, term->spelling) : NULL};
        const enum truth truth = matcher.feature ? match_term(&matcher) : TRUTH_FALSE;
        if (truth != TRUTH_TRUE)
            return truth;
    }
    return TRUTH_TRUE;
}
