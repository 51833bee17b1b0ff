/* Whether a node's features meet a rule's terms, and which elements did. */
#ifndef FEATURES_MATCH_H
#define FEATURES_MATCH_H

#include "features/expression.h"

/* One element that matched: a flag, an attribute or an instance. */
struct hit {
    enum feature_kind kind;
    struct label element;
    label_list attributes;
};

struct matched_feature {
    sym spelling;
    VEC(struct hit) hits;
};

typedef VEC(struct matched_feature) matched_vec;

/* All of the terms. Unless `matched` is NULL, it gets the hits, in `arena`. */
enum truth terms_match(struct tester *tester, term_vec terms, feature_list features,
                       struct arena *arena, matched_vec *matched);

/* NULL if it is absent. */
const struct feature *feature_find(feature_list features, sym name);

/* In time that grows with the logarithm of their number. NONE if it is absent. */
sym element_value(label_list elements, sym name);

#endif
