#include "controller/requests.h"

void send_about(struct runtime *runtime, const struct object *object, const char *subresource,
                struct call call)
{
    call.path = object_path(&runtime->scratch, object, subresource);
    call.urgency = URGENCY_NORMAL;
    call.tag = object->key;
    call.serial = object->serial;
    client_send(runtime->client, &call);
}

const char *delete_options_for(struct runtime *runtime, const struct object *object)
{
    return json_format(&runtime->scratch, "{'preconditions':{'uid':%s}}", object->uid);
}
