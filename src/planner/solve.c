#include "planner/solve.h"

#include "constraints/sizing.h"
#include "planner/bound/bound.h"
#include "planner/explain/build_plan.h"
#include "planner/explain/explain_plan.h"
#include "planner/explain/gpu_use.h"
#include "planner/gangs/arrange.h"
#include "planner/gangs/whole_moves.h"
#include "planner/improve/improve.h"
#include "planner/pack/construct.h"
#include "planner/pack/gangs.h"
#include "planner/polish/polish.h"
#include "planner/sequence/pod_assignment.h"
#include "planner/sequence/preempt.h"
#include "planner/sequence/sequence.h"

/* Up to this many running pods, the search tries freer moves and checks the order of each. */
enum {
    FEW_MOVABLE_PODS = 200
};

static bool can_consolidate(const struct problem *problem)
{
    for (uint32_t node = 0; node < problem->sites.existing; node++)
        if (node_is_removable(problem, node))
            return true;
    return problem->movable_pods;
}

static void find_end_state(struct search *search)
{
    const struct problem *problem = search->solution->problem;
    const bool consolidates = can_consolidate(problem);
    search->pending = schedulable_classes(search->solution);
    progress_report(problem->policy->progress, "placing pods", -1);
    construct(search->solution, arrange_gangs(search->solution, search->pending, &search->effort),
              &search->effort);
    place_gangs(search->solution, search->pending, &search->effort);
    search->solution->weighs_preferences =
        problem->has_preferences && problem->policy->preference_cost > 0;
    if (problem->policy->moves_for != MOVES_FOR_ALL) {
        make_room(search, search->effort.consolidation);
        return;
    }
    move_misplaced_pods(search);
    find_more_room(search);
    const uint64_t improvement = search->effort.improvement / (consolidates ? 4 : 1);
    cut_launch_cost(search, improvement / 4);
    const bool has_dived = dive(search);
    cut_launch_cost(search, has_dived ? improvement / 4 : improvement / 4 * 3);
    if (consolidates && search->solution->weighs_preferences)
        honour_preferences(search);
    if (consolidates)
        consolidate(search, search->effort.consolidation);
    if (search->solution->score.evictions && dive(search))
        cut_launch_cost(search, improvement);
    if (problem->has_preferences)
        honour_preferences(search);
    even_out(search);
    spread_replicas(search);
    move_whole_gangs(search);
}

/* Leaves the state that the operations lead to in `*target`. If a replay departs from its target,
 * it becomes the target of another replay, which drops any unused launch. */
static operation_vec find_order(struct solution **target, struct solution **spare,
                                const struct groups *groups, const bool *withheld,
                                struct arena *arena)
{
    enum {
        MOST_REPLAYS = 3
    };
    operation_vec operations = {0};
    bool as_planned = false, broke_gang = false;
    for (int replays = 0; broke_gang || (replays < MOST_REPLAYS && !as_planned); replays++) {
        struct solution *replay = *spare;
        replay_init(replay, *target);
        as_planned = sequence(*target, groups, replay, arena, &operations);
        const size_t planned = operations.len;
        place_leftovers(replay, withheld, arena, &operations);
        as_planned &= operations.len == planned;
        broke_gang = unplace_broken_gangs(replay);
        solution_free(*target);
        *spare = *target;
        *target = replay;
    }
    return operations;
}

static bool could_be_bought_for(const struct problem *problem, const struct pod_class *class)
{
    const struct sites *sites = &problem->sites;
    for (uint32_t site = bitset_next(class->sites, sites->existing, sites->count);
         site < sites->count; site = bitset_next(class->sites, site + 1, sites->count)) {
        const struct empty_node *empty_node = site_empty_node(problem, site);
        bool fits = empty_node->usable;
        EACH (need, class->needs)
            fits &= need->value <= empty_node->room[need->index] ||
                    resource_is_sized(problem->resources.at[need->index]);
        if (fits)
            return true;
    }
    return false;
}

/* Marks the pending pods that a safeguard may have left without a node. Returns whether there are
 * any. */
static bool exempt_unplaced(const struct solution *replay, bool *exempt)
{
    const struct problem *problem = replay->problem;
    bool any = false;
    for (uint32_t c = 0; problem->policy->launch && c < problem->classes.len; c++) {
        const struct pod_class *class = &problem->classes.at[c];
        if (class->role != ROLE_PENDING || class->is_agent || !class->is_restricted_by_safeguard ||
            (size_t)replay->placed[c] == class->pods.len || pod_replaces_evicted(class->sample) ||
            !(class->sample->predecessor || could_be_bought_for(problem, class)))
            continue;
        for (size_t i = (size_t)replay->placed[c]; i < class->pods.len; i++)
            any = exempt[class->pods.at[i]] = true;
    }
    return any;
}

/* Compiling the problem and writing the plan down, which the search does not count. */
static uint64_t setup_work(const struct problem *problem)
{
    enum {
        PER_POD = 200,
        PER_SITE = 100
    };
    return PER_POD * problem->cluster->pods.len + (uint64_t)PER_SITE * problem->sites.count;
}

/* Returns what `exempt_unplaced` does. */
static bool solve_once(const struct cluster *cluster, const struct policy *policy,
                       struct arena *arena, struct plan *plan, bool *exempt)
{
    struct problem problem;
    struct context context;
    struct solution solutions[2], *target = &solutions[0], *replay = &solutions[1];
    problem_init(&problem, cluster, policy);
    context_init(&context, &problem);
    solution_init(target, &context, CHECK_AHEAD);
    struct search search = {
        .solution = target,
        .thread_pool = thread_pool_new(policy->threads),
        .effort = search_effort_for(&problem),
        .groups = {.arena = &problem.arena, .single = problem.movable_pods <= FEW_MOVABLE_PODS}};
    bool *withheld = NEW_ARRAY(&problem.arena, bool, problem.classes.len);
    find_end_state(&search);
    make_way_for_preemptors(target, withheld);
    release_gangs(target);
    const uint64_t work = target->work + setup_work(&problem);

    progress_report(policy->progress, "ordering the steps", -1);
    const operation_vec operations =
        find_order(&target, &replay, &search.groups, withheld, &problem.arena);
    replay_init(replay, target);
    solution_free(target);
    planned_action_vec actions = split_into_actions(replay, operations, &problem.arena);
    const struct planned_action last = {.operations = preempt_and_finish(replay, &problem.arena),
                                        .dependent = actions.len > 0};
    if (last.operations.len)
        PUSH(&problem.arena, actions, last);
    assign_pods(replay, actions);
    build_plan(replay, actions, arena, plan);
    account_for_gpus(&problem, replay, actions, arena, plan);
    plan->work = work;
    if (policy->proves_bound && plan->cost_after) {
        progress_report(policy->progress, "proving the lower bound", -1);
        const bitword **confinement = lift_confinement(&problem, &problem.arena);
        plan->lower_bound = lower_bound(replay, search.effort.proof);
        restore_confinement(&problem, confinement);
    }
    const bool was_halted = policy_is_halted(policy),
               may_do_better = exempt_unplaced(replay, exempt);
    explain_plan(replay, actions, arena, plan);
    if (was_halted)
        PUSH(arena, plan->warnings,
             (struct notice){"the search was stopped early, so a longer one may do better",
                             "the plan", 1});
    thread_pool_free(search.thread_pool);
    solution_free(replay);
    problem_free(&problem);
    return may_do_better;
}

void solve(const struct cluster *cluster, const struct policy *policy, struct arena *arena,
           struct plan *plan)
{
    enum {
        GENTLE_TRIES = 2 /* before every pending pod is exempt */
    };
    struct arena scratch = {0};
    struct policy laxer = *policy;
    bool *exempt = NEW_ARRAY(&scratch, bool, cluster->pods.len);
    bool again = solve_once(cluster, policy, arena, plan, exempt);
    laxer.exempt = exempt;
    for (int tries = 0; again; tries++) {
        struct plan other;
        for (size_t p = 0; tries == GENTLE_TRIES && p < cluster->pods.len; p++)
            exempt[p] =
                pod_is_pending(&cluster->pods.at[p]) && !pod_replaces_evicted(&cluster->pods.at[p]);
        again = solve_once(cluster, &laxer, arena, &other, exempt);
        plan->work = other.work += plan->work;
        /* The reasons of the laxer plan are the true ones, even if it places no more. */
        if (other.unplaced.len < plan->unplaced.len ||
            (other.unplaced.len == plan->unplaced.len && !tries))
            *plan = other;
    }
    arena_free(&scratch);
}
