#include "planner/draft/context.h"

double accelerators_needed(const struct context *context, const struct pod_class *class)
{
    double count = 0;
    EACH (resource, context->accelerators)
        count += (double)class_need(class, *resource);
    return count;
}

/* Finds the problem's accelerators, and the proportions in which pods ask for resources. */
static void demand_survey(struct context *context, struct arena *arena)
{
    const struct problem *problem = context->problem;
    double count = 0, cpu = 0, memory = 0, all_cpu = 1, all_memory = 1;
    for (uint32_t r = 0; r < problem->resources.len; r++)
        if (resource_is_accelerator(sym_str(&problem->cluster->symbols, problem->resources.at[r])))
            PUSH(arena, context->accelerators, r);
    EACH (class, problem->classes) {
        const double pods = accelerators_needed(context, class) > 0 ? (double)class->pods.len : 0;
        const double placeable = class_is_placeable(class) ? (double)class->pods.len : 0;
        all_cpu += placeable * (double)class_need(class, RESOURCE_CPU);
        all_memory += placeable * (double)class_need(class, RESOURCE_MEMORY);
        count += pods * accelerators_needed(context, class);
        cpu += pods * (double)class_need(class, RESOURCE_CPU);
        memory += pods * (double)class_need(class, RESOURCE_MEMORY);
    }
    context->bytes_per_cpu = all_memory / all_cpu;
    /* Without any pod to go by, a modest one is assumed. */
    context->accelerators_per_cpu = count > 0 ? count / MAX(cpu, 1) : 1 / 4e3;
    context->accelerators_per_byte = count > 0 ? count / MAX(memory, 1) : 1 / 16e9;
}

void context_init(struct context *context, struct problem *problem)
{
    *context =
        (struct context){.problem = problem, .scanner = scanner_choose(problem->policy->portable)};
    context->zones = sites_column(&problem->sites, SYM_ZONE);
    market_init(&context->market, &problem->arena, problem);
    valuation_init(&context->valuation, &problem->arena, problem, &context->market);
    demand_survey(context, &problem->arena);
}
