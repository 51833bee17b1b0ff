#include "doc/json_items.h"

#include <inttypes.h>

#include "base/thread_pool.h"
#include "doc/json_cut.h"
#include "doc/json_parser.h"

enum {
    BATCH_BYTES = 64 * 1024,
    BATCHES = 6, /* in each stage at once */
    STAGES = 3,
};

struct item_place {
    size_t at, len;
    uint64_t line;
};

struct batch {
    struct text text; /* its items, as an array */
    VEC(struct item_place) places;
    struct json_parser *parser;
    struct value items;
    bool is_sound;
};

struct load {
    struct batch batches[BATCHES];
    size_t len;
};

struct pipeline {
    struct arena arena;
    struct source *source;
    struct collector *collector;
    struct load *to_cut, *to_parse, *to_deliver;
    bool has_ended;
    bool is_cut_well, is_delivered_well;
    struct error cutting_error, *delivery_error;
};

static bool cut_item(struct pipeline *pipeline, struct batch *batch)
{
    struct source *source = pipeline->source;
    struct str text = {0};
    if (!json_measure_value(source, &text, &pipeline->cutting_error))
        return false;
    text_add(&batch->text, batch->places.len ? STR(",") : STR("["));
    PUSH(&pipeline->arena, batch->places,
         (struct item_place){batch->text.len, text.len, source_line(source)});
    text_add(&batch->text, text);
    source->at += text.len;
    return json_take_separator(source, ']', &pipeline->has_ended, &pipeline->cutting_error);
}

static void cut_batch(struct pipeline *pipeline, struct batch *batch)
{
    batch->text.arena = &pipeline->arena;
    batch->text.len = batch->places.len = 0;
    while (!pipeline->has_ended && batch->text.len < BATCH_BYTES) {
        pipeline->is_cut_well = cut_item(pipeline, batch);
        pipeline->has_ended |= !pipeline->is_cut_well;
    }
    text_format(&batch->text, "]%*s", JSON_PADDING, "");
    batch->text.len -= JSON_PADDING;
}

static void cut(struct pipeline *pipeline)
{
    struct load *load = pipeline->to_cut;
    size_t bytes = 0;
    for (load->len = 0;
         !pipeline->has_ended && load->len < BATCHES && bytes < 2 * BATCHES * BATCH_BYTES;
         load->len++) {
        cut_batch(pipeline, &load->batches[load->len]);
        bytes += load->batches[load->len].text.len;
    }
}

static void parse(struct batch *batch)
{
    if (!batch->parser)
        batch->parser = json_parser_new();
    batch->is_sound =
        !json_parse_items(batch->parser, batch->text.at, batch->text.len, &batch->items);
}

/* A batch with a fault is parsed again item by item, to find it. */
static bool deliver(const struct batch *batch, struct collector *collector, struct error *err)
{
    for (size_t i = 0; i < batch->places.len; i++) {
        const struct item_place *place = &batch->places.at[i];
        struct value alone;
        const char *fault = batch->is_sound ? NULL
                                            : json_parse(batch->parser, batch->text.at + place->at,
                                                         place->len, &alone);
        if (fault)
            return error_set(err,
                             "line %" PRIu64 ": invalid JSON in the object that starts here: %s",
                             place->line, fault);
        struct value item = batch->is_sound ? batch->items.items[i] : alone;
        item.line = (uint32_t)place->line;
        if (!collector_add_item(collector, &item, err))
            return false;
    }
    return true;
}

static void work(void *context, size_t task)
{
    struct pipeline *pipeline = context;
    if (task == 0)
        for (size_t i = 0; i < pipeline->to_deliver->len && pipeline->is_delivered_well; i++)
            pipeline->is_delivered_well = deliver(&pipeline->to_deliver->batches[i],
                                                  pipeline->collector, pipeline->delivery_error);
    else if (task == 1)
        cut(pipeline);
    else
        parse(&pipeline->to_parse->batches[task - 2]);
}

bool json_items_read(struct source *source, struct collector *collector, struct error *err)
{
    struct load loads[STAGES] = {0};
    struct pipeline pipeline = {.source = source,
                                .collector = collector,
                                .to_cut = &loads[0],
                                .has_ended = json_take_opener(source, ']'),
                                .is_cut_well = true,
                                .is_delivered_well = true,
                                .delivery_error = err};
    cut(&pipeline);
    struct thread_pool *thread_pool =
        thread_pool_new(loads[0].len > 1 ? collector->sink.threads : 1);
    for (size_t turn = 0; pipeline.is_delivered_well; turn++) {
        pipeline.to_parse = &loads[turn % STAGES];
        pipeline.to_cut = &loads[(turn + 1) % STAGES];
        pipeline.to_deliver = &loads[(turn + 2) % STAGES];
        if (!pipeline.to_parse->len && !pipeline.to_deliver->len)
            break;
        thread_pool_run(thread_pool, 2 + pipeline.to_parse->len, work, &pipeline);
    }
    thread_pool_free(thread_pool);
    for (size_t i = 0; i < STAGES * BATCHES; i++)
        if (loads[i / BATCHES].batches[i % BATCHES].parser)
            json_parser_free(loads[i / BATCHES].batches[i % BATCHES].parser);
    arena_free(&pipeline.arena);
    if (pipeline.is_delivered_well && !pipeline.is_cut_well)
        *err = pipeline.cutting_error;
    return pipeline.is_delivered_well && pipeline.is_cut_well;
}
