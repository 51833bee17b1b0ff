// What a query finds: the pods and nodes that hold its text, in any letter case.

/**
 * @typedef {object} Found
 * @property {string} query
 * @property {(...texts: (string | undefined)[]) => boolean} matches
 * @property {boolean[]} pods
 * @property {boolean[]} named by node: it matches by itself
 * @property {Record<Moment, boolean[]>} shown by node: it or one of its pods matches
 * @property {boolean[]} nodes shown at either moment
 */

/** @type {(typed: string) => Found} */
function search(typed) {
    const query = typed.trim().toLowerCase();
    /** @type {Found['matches']} */
    const matches = (...texts) => !query || texts.some(text => text?.toLowerCase().includes(query));
    const labels = data.labels.map(label => matches(label));
    const shapes = data.shapes.map(shape => matches(shape.workload));
    const pods = data.pods.name.map(
        (name, pod) =>
            shapes[data.pods.shape[pod]] || matches(`${shapeOf(pod).namespace}/${name}`));
    const named = data.nodes.map(
        node => matches(
                    node.name, node.type, node.zone, node.capacityType, node.group, node.fate,
                    node.blocker) ||
            node.labels.some(label => labels[label]));
    /** @type {(moment: Moment) => boolean[]} */
    const shownAt = moment => data.nodes.map(
        (node, id) =>
            existsAt(node, moment) && (named[id] || podsOn[moment][id].some(pod => pods[pod])));
    const shown = {before: shownAt('before'), after: shownAt('after')};
    return {
        query,
        matches,
        pods,
        named,
        shown,
        nodes: shown.before.map((is, id) => is || shown.after[id])
    };
}
