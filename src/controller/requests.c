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

const char *served_path(struct runtime *runtime, enum kind kind, const char *name)
{
    return resource_path_at(&runtime->scratch, kind_resource(kind), runtime->mirror.served[kind],
                            NULL, name);
}

bool reply_says_gone(const struct reply *reply, const char *name)
{
    return reply->status == 404 && str_is(str_at(reply->body, "details.name"), name);
}

const char *delete_options_for(struct runtime *runtime, const struct object *object)
{
    return json_format(&runtime->scratch, "{'preconditions':{'uid':%s}}", object->uid);
}
