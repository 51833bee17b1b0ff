#include "model/node_facts.h"

sym node_first_label(const struct cluster *cluster, const struct node *node, const char *keys)
{
    sym value = NONE;
    for (struct str rest = str_of(keys); rest.len && value == NONE;) {
        const struct str key = str_cut(&rest, ' ');
        value = label_value(node->labels, interner_find(&cluster->symbols, key.at, key.len));
    }
    return value;
}

static bool label_among(const struct cluster *cluster, const struct node *node, const char *key,
                        const char *values)
{
    const sym value = node_first_label(cluster, node, key);
    return value != NONE && str_among(sym_str(&cluster->symbols, value), values);
}

static bool is_marked_spot(const struct cluster *cluster, const struct node *node)
{
    static const char *const markers[][2] = {
        {"eks.amazonaws.com/capacityType", "SPOT"},
        {"cloud.google.com/gke-spot", "true"},
        {"cloud.google.com/gke-preemptible", "true"},
        {"cloud.google.com/gke-provisioning", "spot preemptible"},
        {"kubernetes.azure.com/scalesetpriority", "spot"},
        {"node.kubernetes.io/lifecycle", "spot"},
    };
    for (size_t i = 0; i < ARRAY_LEN(markers); i++)
        if (label_among(cluster, node, markers[i][0], markers[i][1]))
            return true;
    return false;
}

/* No label marks these nodes, but GKE begins their names with gk3 and all others' with gke. */
static bool is_autopilot_node(const struct cluster *cluster, const struct node *node)
{
    return str_starts_with(sym_str(&cluster->symbols, node->name), "gk3-") &&
           str_starts_with(sym_str(&cluster->symbols, node->provider_id), "gce:");
}

void node_classify(struct cluster *cluster, struct node *node)
{
    const sym pool =
        node_first_label(cluster, node, "karpenter.sh/nodepool karpenter.sh/provisioner-name");
    const sym group = node_first_label(
        cluster, node,
        "eks.amazonaws.com/nodegroup alpha.eksctl.io/nodegroup-name cloud.google.com/gke-nodepool "
        "kubernetes.azure.com/agentpool agentpool kops.k8s.io/instancegroup");
    const sym capacity_type = label_value(node->labels, SYM_CAPACITY_TYPE);
    node->pool = TABLE_ROW(cluster->pools, pool);
    node->has_pool_label = pool != NONE;
    node->group = pool != NONE ? pool : group;
    node->capacity_type = is_marked_spot(cluster, node) ? SYM_SPOT : SYM_ON_DEMAND;
    if (capacity_type != NONE)
        node->capacity_type = capacity_type;
    node->is_control_plane =
        node_first_label(cluster, node,
                         "node-role.kubernetes.io/control-plane node-role.kubernetes.io/master") !=
        NONE;
    node->is_serverless = label_among(cluster, node, "eks.amazonaws.com/compute-type", "fargate") ||
                          label_among(cluster, node, "type", "virtual-kubelet") ||
                          is_autopilot_node(cluster, node);
    node->is_reserved =
        node->capacity_type == SYM_RESERVED ||
        node_first_label(
            cluster, node,
            "karpenter.k8s.aws/capacity-reservation-id "
            "eks.amazonaws.com/capacity-reservation-id cloud.google.com/reservation-name") !=
            NONE ||
        label_among(cluster, node, "eks.amazonaws.com/capacityType", "CAPACITY_BLOCK");
}

static void estimate_price(const struct cluster *cluster, struct node *node,
                           const struct unit_prices *prices, double spot_discount)
{
    double price =
        money_units(prices->cpu) * (double)amount_of(node->capacity, SYM_CPU) / 1000 +
        money_units(prices->memory) * (double)amount_of(node->capacity, SYM_MEMORY) / GIB;
    EACH (amount, node->capacity)
        if (str_ends_with(sym_str(&cluster->symbols, amount->resource), "/gpu"))
            price += money_units(prices->gpu) * (double)amount->value;
    node->price =
        money_of(MIN(price, MAX_PRICE) * (node->capacity_type == SYM_SPOT ? 1 - spot_discount : 1));
    node->price_source = PRICE_FROM_SIZE;
    node->price_estimated = true;
}

void node_price(const struct cluster *cluster, struct node *node, const struct unit_prices *prices,
                double spot_discount)
{
    const sym type_name = node_known_label(node, SYM_INSTANCE_TYPE),
              zone = node_known_label(node, SYM_ZONE);
    const struct instance_type *type = TABLE_GET(cluster->types, type_name);
    for (size_t i = 0; type && i < type->offerings.len; i++) {
        const struct offering *offering = &type->offerings.at[i];
        if (offering->zone == zone && offering->capacity_type == node->capacity_type) {
            node->price_source = PRICE_FROM_LIST;
            node->price = offering->price;
            node->price_estimated = offering->estimated;
            node->interruption_rate = offering->interruption_rate;
            return;
        }
    }
    if (node->cloud != CLOUD_NONE && node->capacity_type != SYM_RESERVED)
        estimate_price(cluster, node, prices, spot_discount);
}
