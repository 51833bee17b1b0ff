/* Has an installed Karpenter launch and terminate machines, through NodeClaims of their names. */
#include "controller/machines/node_claim.h"
#include "controller/machines/provider.h"
#include "controller/requests.h"

static void on_created(void *context, const struct reply *reply)
{
    const struct provider *provider = context;
    const bool exists = reply_is_ok(reply) || reply->status == 409;
    provider->listener.launched(
        provider->listener.context, reply->tag,
        &(struct launch_answer){exists ? LAUNCH_DONE : LAUNCH_ERROR, .problem = reply->problem});
}

static bool launch(struct provider *provider, const struct machine *machine)
{
    struct runtime *runtime = provider->runtime;
    const char *claim = node_claim_for(runtime, machine);
    if (!claim) {
        provider->listener.launched(
            provider->listener.context, machine->object.name,
            &(struct launch_answer){LAUNCH_ERROR, .problem = "its NodePool has gone"});
        return true;
    }
    client_send(runtime->client, &(struct call){.method = "POST",
                                                .path = served_path(runtime, KIND_NODE_CLAIM, NULL),
                                                .body = claim,
                                                .urgency = URGENCY_NORMAL,
                                                .on_reply = on_created,
                                                .context = provider,
                                                .tag = machine->object.name});
    return true;
}

static void on_deleted(void *context, const struct reply *reply)
{
    const struct provider *provider = context;
    provider->listener.terminated(provider->listener.context, reply->tag,
                                  reply_says_gone(reply, reply->tag) ? NULL : reply->problem);
}

static bool terminate(struct provider *provider, const struct machine *machine)
{
    struct runtime *runtime = provider->runtime;
    client_send(runtime->client,
                &(struct call){.method = "DELETE",
                               .path = served_path(runtime, KIND_NODE_CLAIM, machine->object.name),
                               .urgency = URGENCY_NORMAL,
                               .on_reply = on_deleted,
                               .context = provider,
                               .tag = machine->object.name});
    return true;
}

static void list(struct provider *provider)
{
    struct runtime *runtime = provider->runtime;
    listed_vec machines = {0};
    EACH_IN (const struct claim_record, claim, runtime->mirror.objects[KIND_NODE_CLAIM]) {
        const struct machine *machine =
            mirror_find(&runtime->mirror, KIND_MACHINE, claim->object.name, 0);
        if (claim->is_held || machine_is_in_flight(machine))
            PUSH(&runtime->scratch, machines,
                 (struct listed_machine){
                     claim->object.name, str_of(claim->provider_id ? claim->provider_id : ""),
                     str_of(claim->node_name ? claim->node_name : ""), claim->is_leaving});
    }
    provider->listener.listed(provider->listener.context, machines, NULL);
}

struct provider *karpenter_provider_new(void)
{
    static const struct provider_ops ops = {launch, terminate, list, .list_interval = 0.2,
                                            .manages_nodes = true};
    struct provider *provider = heap_alloc(sizeof *provider);
    provider->ops = &ops;
    return provider;
}
