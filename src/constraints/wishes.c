#include "constraints/wishes.h"

#include "constraints/tallies.h"

/* A preference about other pods. Pods that hold the same one share it. */
struct wish {
    enum wish_kind {
        WISH_AVOID,
        WISH_SEEK,
        WISH_SPREAD
    } kind;
    uint32_t holders; /* tally */
    uint32_t matches; /* tally */
    bool is_self;     /* its holders match it */
    int64_t weight;
    const char *text;

    /* Of a spread. Counts from `low` to `low + max_skew` meet it. */
    int32_t max_skew;
    int32_t low;
    uint32_t domains;
    bool is_levelled;
    bool is_hard;
};

static int64_t scaled(const struct pod_spec *spec, uint32_t weight)
{
    uint32_t heaviest = 1;
    EACH (term, spec->preferred_nodes)
        heaviest = MAX(heaviest, (uint32_t)term->weight);
    EACH (term, spec->preferred_affinity)
        heaviest = MAX(heaviest, term->weight);
    EACH (term, spec->preferred_anti_affinity)
        heaviest = MAX(heaviest, term->weight);
    return (int64_t)WISH_UNIT * weight / heaviest;
}

static void hold_wish(struct problem *problem, struct pod_class *class, struct wish wish,
                      const struct pod_query *query, sym key)
{
    static const char *const names[] = {"preferred pod anti-affinity", "preferred pod affinity",
                                        "ScheduleAnyway spread"};
    const bitword *scope = wish.kind == WISH_SPREAD
                               ? sites_wanted(&problem->sites, class->sample->spec)
                               : problem->sites.all;
    wish.is_self = query_matches(problem->cluster, query, class->sample);
    wish.matches = tally_of_matches(problem, (query_list){query, 1}, key, scope,
                                    TALLY_SOFT | TALLY_SKIP_TERMINATING);
    const uintptr_t identity[] = {
        (uintptr_t)&rule_wishes, wish.kind, wish.matches, wish.is_self, (uintptr_t)wish.weight,
        (uintptr_t)wish.max_skew};
    const void *subject = PROBLEM_SHARE(problem, identity);
    if (!TABLE_GET(problem->memos, subject)) {
        wish.holders = tally_of_holders(problem, subject, key, TALLY_SOFT);
        wish.text = arena_format(&problem->arena, "%s on %s",
                                 wish.is_hard ? "DoNotSchedule spread" : names[wish.kind],
                                 name_of(problem->cluster, key));
        struct wish *kept = arena_copy(&problem->arena, &wish, sizeof wish);
        PUSH(&problem->arena, problem->tallies.at[wish.matches].wishes, kept);
        PUSH(&problem->arena, problem->tallies.at[wish.holders].wishes, kept);
        TABLE_PUT(&problem->arena, problem->memos, subject, kept);
    }
    const struct wish *held = *TABLE_GET(problem->memos, subject);
    ids_add(&problem->arena, &class->feeds, held->holders);
    problem->has_wishes = true;
}

static void declare(struct problem *problem, struct pod_class *class)
{
    const struct pod_spec *spec = class->sample->spec;
    if (class->is_agent || class->sample->terminating)
        return;
    EACH (term, spec->preferred_anti_affinity)
        hold_wish(problem, class,
                  (struct wish){.kind = WISH_AVOID, .weight = scaled(spec, term->weight)},
                  &term->pods, term->topology_key);
    EACH (term, spec->preferred_affinity)
        hold_wish(problem, class,
                  (struct wish){.kind = WISH_SEEK, .weight = scaled(spec, term->weight)},
                  &term->pods, term->topology_key);
    EACH (spread, spec->soft_spreads)
        if (spread->pods.labels.len)
            hold_wish(problem, class,
                      (struct wish){
                          .kind = WISH_SPREAD, .weight = WISH_UNIT, .max_skew = spread->max_skew},
                      &spread->pods, spread->topology_key);
    /* A rollout or a scale-down can leave a hard spread skewed, and nothing else mends that. */
    EACH (spread, spec->spreads)
        if (spread->pods.labels.len && problem->policy->preference_cost > 0 &&
            problem->movable_pods)
            hold_wish(problem, class,
                      (struct wish){.kind = WISH_SPREAD,
                                    .weight = WISH_UNIT,
                                    .max_skew = spread->max_skew,
                                    .is_hard = true},
                      &spread->pods, spread->topology_key);
}

/* How many domains a class could use. Hosts that can be launched are without number. */
static uint32_t count_domains(struct problem *problem, const struct tally *tally,
                              const bitword *sites)
{
    const uintptr_t identity[] = {(uintptr_t)&rule_wishes, (uintptr_t)tally->domains,
                                  (uintptr_t)sites};
    const void *subject = PROBLEM_SHARE(problem, identity);
    if (!TABLE_GET(problem->memos, subject)) {
        struct arena scratch = {0};
        struct counts seen = {0};
        EACH_BIT (site, sites, problem->sites.count)
            if (tally->domains[site] != NONE)
                counts_add(&scratch, &seen, tally->domains[site], 1);
        const uint32_t domains = counts_get(&seen, SYM_UNNAMED) ? INT32_MAX : MAX(seen.domains, 1);
        TABLE_PUT(&problem->arena, problem->memos, subject, PROBLEM_SHARE(problem, domains));
        arena_free(&scratch);
    }
    return *(const uint32_t *)*TABLE_GET(problem->memos, subject);
}

static void level(struct problem *problem, struct wish *wish, const struct pod_class *holder)
{
    const struct tally *tally = &problem->tallies.at[wish->matches];
    wish->domains = count_domains(problem, tally, holder->sites);
    wish->low = MAX((int32_t)(tally->population / wish->domains) - (wish->max_skew - 1) / 2, 0);
    wish->is_levelled = true;
}

static void add_like(struct problem *problem, struct pod_class *class, struct like like)
{
    struct sites *sites = &problem->sites;
    const bitword *both = sites_in_both(sites, class->liked, like.sites);
    if (sites_in_both(sites, class->sites, like.sites) == class->sites)
        return;
    PUSH(&problem->arena, class->likes, like);
    class->liked = both == sites->none ? class->liked : both;
    problem->has_wishes = true;
}

static void add_node_likes(struct problem *problem, struct pod_class *class)
{
    const struct pod_spec *spec = class->sample->spec;
    ranked_vec order = {0};
    for (uint32_t i = 0; i < spec->preferred_nodes.len; i++)
        PUSH(&problem->arena, order,
             (struct ranked){-(double)spec->preferred_nodes.at[i].weight, i});
    SORT(order, ranked_compare);
    EACH (next, order) {
        const struct node_preference *term = &spec->preferred_nodes.at[next->id];
        struct text text = {.arena = &problem->arena};
        EACH (requirement, term->nodes) {
            text_add(&text, text.len ? STR(", ") : STR("preferred node affinity "));
            requirement_describe(&problem->cluster->symbols, requirement, &text);
        }
        add_like(problem, class,
                 (struct like){sites_selected(&problem->sites, term->nodes),
                               scaled(spec, (uint32_t)term->weight), text_chars(&text)});
    }
}

static void prepare(struct problem *problem, struct pod_class *class)
{
    struct sites *sites = &problem->sites;
    class->liked = class->sites;
    add_like(problem, class,
             (struct like){sites_welcoming(sites, class->sample->spec->tolerations), WISH_UNIT,
                           "a PreferNoSchedule taint"});
    add_node_likes(problem, class);
    EACH (tally, class->feeds) {
        EACH (each, problem->tallies.at[*tally].wishes) {
            struct wish *wish = *each;
            const bool holds = class_feeds(class, wish->holders);
            if (holds && *tally != wish->holders)
                continue;
            PUSH(&problem->arena, class->wishes, wish);
            if (holds && wish->kind == WISH_SPREAD && !wish->is_levelled)
                level(problem, wish, class);
            /* A node without the key is in no domain, and would otherwise escape the count. */
            if (holds && wish->kind != WISH_AVOID)
                add_like(problem, class,
                         (struct like){sites_satisfying(sites,
                                                        &(struct requirement){
                                                            .key = problem->tallies.at[*tally].key,
                                                            .op = OP_EXISTS}),
                                       wish->weight, wish->text});
        }
    }
}

const struct rule rule_wishes = {.declare = declare, .prepare = prepare};

int64_t site_penalty(const struct pod_class *class, uint32_t site)
{
    int64_t penalty = 0;
    EACH (like, class->likes)
        penalty += bit_test(like->sites, site) ? 0 : like->weight;
    return penalty;
}

/* In hundredths of a pod. It rises a little faster than the crowd, so that two small crowds are
 * better than one large. */
static int64_t crowd(int64_t excess)
{
    return excess > 0 ? 100 * excess + MIN(excess - 1, 100) * excess : 0;
}

static int64_t hundredths_unmet(const struct occupancy *occupancy, const struct wish *wish,
                                uint32_t node)
{
    const int64_t holders = occupancy_count(occupancy, wish->holders, node),
                  matches = occupancy_count(occupancy, wish->matches, node);
    if (wish->kind == WISH_AVOID)
        return wish->is_self ? (holders ? crowd(matches - 1) : 0) : 100 * holders * (matches > 0);
    if (wish->kind == WISH_SEEK)
        return wish->is_self ? 100 * (MAX((int64_t)occupancy->counts[wish->matches].domains, 1) - 1)
                             : 100 * holders * (matches == 0);
    if (!wish->is_levelled || !wish->is_self)
        return wish->is_levelled && holders ? crowd(matches - wish->low - wish->max_skew) : 0;
    /* A misplaced pod is one too many here and one too few there, and is to count once. */
    return (crowd(matches - wish->low - wish->max_skew) + crowd(wish->low - matches)) /
           (wish->low ? 2 : 1);
}

int64_t neighbour_penalty(const struct occupancy *occupancy, const struct pod_class *class,
                          uint32_t node)
{
    int64_t penalty = 0;
    EACH (wish, class->wishes)
        penalty += (*wish)->weight * hundredths_unmet(occupancy, *wish, node) / 100;
    return penalty;
}

static bool is_unmet(const struct occupancy *occupancy, const struct wish *wish, uint32_t node)
{
    struct counts *counts = &occupancy->counts[wish->matches];
    const int32_t matches = occupancy_count(occupancy, wish->matches, node),
                  others = matches - wish->is_self;
    if (wish->kind == WISH_AVOID)
        return others > 0;
    if (wish->kind == WISH_SEEK)
        return matches > 0 ? others == 0 && counts->domains > 1
                           : occupancy_domain(occupancy, wish->matches, node) != NONE;
    return matches - counts_least(counts, wish->domains) > wish->max_skew;
}

void list_unmet(const struct occupancy *occupancy, const struct pod_class *class, uint32_t node,
                struct arena *arena, reason_vec *unmet)
{
    EACH (like, class->likes)
        if (!bit_test(like->sites, occupancy->nodes.at[node].site))
            PUSH(arena, *unmet, like->text);
    EACH (wish, class->wishes)
        if (class_feeds(class, (*wish)->holders) && is_unmet(occupancy, *wish, node))
            PUSH(arena, *unmet, (*wish)->text);
}
