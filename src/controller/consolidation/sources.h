/* Takes each node of a drain through its stages, from its pool's budget to its termination. */
#ifndef CONTROLLER_CONSOLIDATION_SOURCES_H
#define CONTROLLER_CONSOLIDATION_SOURCES_H

#include "controller/consolidation/drains.h"

/* Whether its pool's budget lets one more node go, which is to be this one. */
bool budget_allows(const struct runtime *runtime, const struct host *host,
                   enum disruption_reason reason);

/* Whether its pool's budget, and the other drains, let it begin now. */
bool source_may_begin(const struct drains *drains, const struct drain *drain,
                      const struct source *source);

/* As far as SOURCE_DETACHING. */
void sources_advance(struct drains *drains, struct drain *drain);

/* Terminates a node that is empty. It must come straight after a review, which has seen that
 * nothing protects the node. */
void source_finish(struct drains *drains, struct drain *drain, struct source *source);

/* Lets go of the node when the drain ends. With `rests`, plans leave it alone for a while. */
void source_release(struct runtime *runtime, const struct drain *drain, const struct source *source,
                    bool rests);

#endif
