#include "kafka/sink.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/memory.h"
#include "kafka/commit_topic.h"
#include "kafka/headers.h"
#include "kafka/producer.h"
#include "kafka/read_back.h"
#include "kafka/transactions.h"

enum {
    /* What Kafka adds to a key and a value, at most: a batch's header and a record's. */
    FRAMING_SIZE = 61 + 36,
    FULL_QUEUE_PAUSE_MS = 1,
    FLUSH_SLICE_MS = 100,
    CHECK_PAUSE_MS = 1000,
    BATCH_COUNT = 4096,
    BULK_BACKLOG = 2 * BATCH_COUNT,
    MOST_PENDING_COUNT = 256,
    MOST_PENDING_SIZE = 64 << 10,
};

struct kafka_sink {
    struct sink sink;
    struct kafka_client client;
    struct kafka_topic topic;
    int64_t turn; /* counts the messages whose partitions we choose */

    /* Messages go to librdkafka in batches, which saves three clock calls for each. */
    rd_kafka_message_t pending[MOST_PENDING_COUNT];
    int pending_count;
    size_t pending_size;
    struct arena pending_texts;

    int64_t sent_count;
    int64_t acknowledged_count; /* when last looked at */
    int64_t next_check_ms; /* of whether the topic is still there, while nothing is acknowledged */
    bool has_failed;
    bool has_explained;
    struct error failure;

    /* For a job, which has the sink connect again with transactions. */
    struct transaction transaction;
    cJSON *connection;
    bool is_in_transaction;
    struct commit_topic commit_topic;
};

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *client)
{
    (void)handle;
    struct kafka_sink *kafka = (void *)((char *)client - offsetof(struct kafka_sink, client));
    if (!message->err || kafka->has_failed)
        return;
    kafka->has_failed = true;
    error_set(&kafka->failure, "cannot write to %s: %s", kafka->topic.name,
              rd_kafka_err2str(message->err));
    if (message->err == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
        error_suffix(&kafka->failure, " for the topic's max.message.bytes");
    if (message->err == RD_KAFKA_RESP_ERR_INVALID_RECORD && !message->key)
        error_suffix(&kafka->failure, "; a compacted topic needs -k");
}

bool kafka_sink_load_settings(struct kafka_settings *settings, struct error *error)
{
    if (!producer_load_settings(settings, error))
        return false;
    kafka_settings_set(settings, "delivery.report.only.error", "true");
    rd_kafka_conf_set_dr_msg_cb(settings->conf, on_delivery);
    return true;
}

/* librdkafka keeps the messages for a deleted topic, as it would through an outage. */
static bool check_topic(struct kafka_sink *kafka, bool is_answering, struct error *error)
{
    if (!is_answering && clock_steady_ms() < kafka->next_check_ms)
        return true;
    if (!is_answering)
        kafka_topic_refresh(&kafka->topic, &kafka->client);
    kafka->next_check_ms = clock_steady_ms() + CHECK_PAUSE_MS;
    return is_answering || kafka_topic_check_exists(&kafka->topic, &kafka->client, error);
}

/* Replaces the error with its root cause, if that is fencing or a deleted topic. */
static void explain(struct kafka_sink *kafka, struct error *error)
{
    transactions_explain(&kafka->client, error);
    if (kafka->commit_topic.id)
        kafka_topic_explain(&kafka->commit_topic.topic, &kafka->client, error);
    kafka_topic_explain(&kafka->topic, &kafka->client, error);
}

/* Takes in the delivery reports. Once it has failed, it always does. */
static bool check_deliveries(struct kafka_sink *kafka, int timeout_ms, struct error *error)
{
    rd_kafka_poll(kafka->client.handle, timeout_ms);
    int waiting_count = rd_kafka_outq_len(kafka->client.handle);
    int64_t acknowledged_count = kafka->sent_count - waiting_count;
    bool is_answering = waiting_count == 0 || acknowledged_count > kafka->acknowledged_count;
    if (is_answering)
        kafka->acknowledged_count = acknowledged_count;
    if (!kafka->has_failed &&
        !(check_topic(kafka, is_answering, &kafka->failure) &&
          kafka_client_check_outage(&kafka->client, is_answering, &kafka->failure))) {
        error_suffix(&kafka->failure, "; messages not acknowledged: %d", waiting_count);
        transactions_explain(&kafka->client, &kafka->failure);
        kafka->has_failed = kafka->has_explained = true;
    }
    if (kafka->has_failed && !kafka->has_explained)
        explain(kafka, &kafka->failure);
    kafka->has_explained = kafka->has_failed;
    if (kafka->has_failed)
        *error = kafka->failure;
    return !kafka->has_failed;
}

static int32_t choose_partition(struct kafka_sink *kafka, const struct outgoing *message)
{
    int32_t count = kafka->topic.partition_count;
    if (kafka->sink.scatters_keys)
        return (int32_t)(kafka->turn++ % count);
    if (message->is_in_sequence)
        return 0;
    if (message->key.data || kafka->sent_count - kafka->acknowledged_count < BULK_BACKLOG)
        return RD_KAFKA_PARTITION_UA;
    /* In a bulk load, fill whole batches in turn: a fifth cheaper than librdkafka's choice. */
    return (int32_t)(kafka->turn++ / BATCH_COUNT % count);
}

/* Waits if the queue was full, and fails if the message was refused for any other reason. */
static bool await_room(struct kafka_sink *kafka, rd_kafka_resp_err_t code, struct error *error)
{
    if (code != RD_KAFKA_RESP_ERR__QUEUE_FULL && check_deliveries(kafka, 0, error)) {
        error_set(&kafka->failure, "cannot write to %s", kafka->topic.name);
        kafka_client_explain(&kafka->client, code, &kafka->failure);
        kafka->has_failed = true;
    }
    return check_deliveries(kafka, FULL_QUEUE_PAUSE_MS, error);
}

static bool send_pending(struct kafka_sink *kafka, struct error *error)
{
    rd_kafka_message_t *next = kafka->pending;
    const rd_kafka_message_t *end = next + kafka->pending_count;
    bool goes_on = true;
    while (next < end && goes_on) {
        /* Once the queue is full it takes none of the rest, so the order holds. */
        kafka->sent_count += rd_kafka_produce_batch(kafka->topic.handle, RD_KAFKA_PARTITION_UA,
                                                    RD_KAFKA_MSG_F_COPY | RD_KAFKA_MSG_F_PARTITION,
                                                    next, (int)(end - next));
        while (next < end && !next->err)
            next++;
        goes_on = next == end || await_room(kafka, next->err, error);
    }
    kafka->pending_count = 0;
    kafka->pending_size = 0;
    arena_reset(&kafka->pending_texts);
    return goes_on;
}

/* rd_kafka_produce_batch() cannot set timestamps or headers. */
static bool send_alone(struct kafka_sink *kafka, const struct outgoing *message, int32_t partition,
                       struct error *error)
{
    rd_kafka_headers_t *headers = kafka_headers_from_json(message->headers);
    rd_kafka_resp_err_t code;
    do {
        code = rd_kafka_producev(kafka->client.handle, RD_KAFKA_V_RKT(kafka->topic.handle),
                                 RD_KAFKA_V_PARTITION(partition),
                                 RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
                                 RD_KAFKA_V_KEY(message->key.data, message->key.size),
                                 RD_KAFKA_V_VALUE((void *)message->value.data, message->value.size),
                                 RD_KAFKA_V_TIMESTAMP(message->timestamp_ms),
                                 RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_END);
    } while (code && await_room(kafka, code, error));
    /* A message that was accepted owns its headers. */
    if (code && headers)
        rd_kafka_headers_destroy(headers);
    kafka->sent_count += !code;
    return !code;
}

static void *keep(struct kafka_sink *kafka, struct text text)
{
    kafka->pending_size += text.size;
    return text.data ? (void *)arena_copy(&kafka->pending_texts, text).data : NULL;
}

static bool put(struct sink *sink, const struct outgoing *message, struct error *error)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    int32_t partition = choose_partition(kafka, message);
    if (message->timestamp_ms != SINK_NO_TIMESTAMP || message->headers.data)
        return (!kafka->pending_count || send_pending(kafka, error)) &&
               send_alone(kafka, message, partition, error);
    kafka->pending[kafka->pending_count++] = (rd_kafka_message_t){
        .partition = partition,
        .payload = keep(kafka, message->value),
        .len = message->value.size,
        .key = keep(kafka, message->key),
        .key_len = message->key.size,
    };
    return (kafka->pending_count < MOST_PENDING_COUNT && kafka->pending_size < MOST_PENDING_SIZE) ||
           send_pending(kafka, error);
}

static bool push(struct sink *sink, struct error *error)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    return send_pending(kafka, error) && check_deliveries(kafka, 0, error);
}

static bool finish(struct sink *sink, struct error *error)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    if (!send_pending(kafka, error))
        return false;
    /* A flush succeeds even where messages failed: only the reports tell. */
    for (bool is_flushed = false; !is_flushed;) {
        is_flushed = !kafka->has_failed && !rd_kafka_flush(kafka->client.handle, FLUSH_SLICE_MS);
        if (!check_deliveries(kafka, 0, error))
            return false;
    }
    return true;
}

static void abandon(struct sink *sink)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    struct error error;
    if (kafka->is_in_transaction)
        transactions_abort(&kafka->client);
    else if (!kafka->has_failed && !finish(sink, &error))
        log_line("%s", error.text);
}

static bool read_back(struct sink *sink, struct message_visitor visitor, struct error *error)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    return kafka_read_back(&kafka->topic, &kafka->client, kafka->connection, visitor, error);
}

static void disconnect(struct kafka_sink *kafka)
{
    if (kafka->has_failed && kafka->client.handle) {
        rd_kafka_purge(kafka->client.handle, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        rd_kafka_poll(kafka->client.handle, 0);
    }
    commit_topic_release(&kafka->commit_topic);
    kafka_topic_release(&kafka->topic);
    kafka_client_release(&kafka->client);
}

static void kafka_sink_free(struct sink *sink)
{
    struct kafka_sink *kafka = (struct kafka_sink *)sink;
    disconnect(kafka);
    arena_release(&kafka->pending_texts);
    cJSON_Delete(kafka->connection);
    free(sink);
}

static bool connect_to(struct kafka_sink *kafka, const struct kafka_settings *settings,
                       const struct kafka_sink_options *options, struct error *error)
{
    return kafka_client_init(&kafka->client, RD_KAFKA_PRODUCER, settings, error) &&
           kafka_topic_open(&kafka->topic, &kafka->client, options->topic, options->layout, error);
}

/* The first broker may answer while the leaders' advertised addresses lead nowhere. */
static bool check_leaders(struct kafka_sink *kafka, struct error *error)
{
    rd_kafka_topic_partition_list_t *partitions = rd_kafka_topic_partition_list_new(0);
    rd_kafka_topic_partition_list_add_range(partitions, kafka->topic.name, 0,
                                            kafka->topic.partition_count - 1);
    rd_kafka_topic_partition_list_t *ends =
        kafka_offsets_at(&kafka->client, partitions, RD_KAFKA_OFFSET_END, error);
    bool is_reachable = ends != NULL;
    kafka_offsets_free(ends);
    kafka_offsets_free(partitions);
    return is_reachable;
}

static bool fit_to_topic(struct kafka_sink *kafka, struct kafka_settings *settings)
{
    return producer_fit_to_topic(settings, &kafka->topic, &kafka->client, &kafka->sink.size_cap);
}

static bool start(struct kafka_sink *kafka, struct kafka_settings *settings,
                  const struct kafka_sink_options *options, struct error *error)
{
    if (!connect_to(kafka, settings, options, error) || !check_leaders(kafka, error))
        return false;
    if (fit_to_topic(kafka, settings)) {
        disconnect(kafka);
        if (!connect_to(kafka, settings, options, error))
            return false;
    }
    struct kafka_value limit = kafka_settings_get(settings, "message.max.bytes");
    kafka->sink.largest_size = strtoull(limit.text, NULL, 10) - FRAMING_SIZE;
    return true;
}

static struct kafka_sink *sink_of(struct transaction *transaction)
{
    return (void *)((char *)transaction - offsetof(struct kafka_sink, transaction));
}

static bool reconnect(struct kafka_sink *kafka, const struct transaction_plan *plan,
                      struct kafka_settings *settings, struct error *error)
{
    if (!kafka_sink_load_settings(settings, error))
        return false;
    fit_to_topic(kafka, settings);
    producer_use_transactions(settings, plan);

    char *topic = memory_format("%s", kafka->topic.name);
    disconnect(kafka);
    bool is_connected =
        connect_to(kafka, settings, &(struct kafka_sink_options){.topic = topic}, error);
    free(topic);
    return is_connected;
}

static bool open_transaction(struct transaction *transaction, const struct transaction_plan *plan,
                             struct buffer *last_record, struct error *error)
{
    struct kafka_sink *kafka = sink_of(transaction);
    struct kafka_client *client = &kafka->client;
    struct kafka_settings settings;
    kafka_settings_import(&settings, kafka->connection);
    kafka->has_failed =
        !reconnect(kafka, plan, &settings, error) ||
        (plan->commit_topic &&
         !commit_topic_open(&kafka->commit_topic, client, plan->commit_topic, plan->id, error)) ||
        !transactions_start(client, error);
    kafka_settings_release(&settings);
    kafka->is_in_transaction = !kafka->has_failed;
    return kafka->is_in_transaction &&
           (!plan->commit_topic ||
            commit_topic_read(&kafka->commit_topic, client, kafka->connection, last_record, error));
}

/* The record goes last, so that a crash seldom leaves a transaction open in the commit topic. */
static bool commit_with(struct kafka_sink *kafka, struct text record, struct error *error)
{
    if (!finish(&kafka->sink, error))
        return false;
    rd_kafka_resp_err_t code =
        kafka->commit_topic.id ? commit_topic_write(&kafka->commit_topic, record) : 0;
    if (code)
        return await_room(kafka, code, error);
    if (transactions_commit(&kafka->client, error))
        return true;
    explain(kafka, error);
    return false;
}

/*
 * Kafka acknowledges a commit before it writes the markers that let consumers see it, but starts
 * nothing else under the same id until it has. So commit the record again, or reinitialize the id.
 */
static void await_markers(struct kafka_sink *kafka, struct text record)
{
    struct error ignored;
    if (kafka->commit_topic.id)
        commit_with(kafka, record, &ignored);
    else
        transactions_reinit(&kafka->client);
}

static bool commit_transaction(struct transaction *transaction, struct text record, bool is_last,
                               struct error *error)
{
    bool is_committed = commit_with(sink_of(transaction), record, error);
    if (is_committed && is_last)
        await_markers(sink_of(transaction), record);
    return is_committed;
}

struct sink *kafka_sink_new(struct kafka_settings *settings,
                            const struct kafka_sink_options *options, struct error *error)
{
    struct kafka_sink *kafka = memory_new(sizeof *kafka);
    kafka->sink = (struct sink){
        .has_keys = true,
        .scatters_keys = options->is_round_robin,
        .transaction = &kafka->transaction,
        .put = put,
        .push = push,
        .read_back = read_back,
        .finish = finish,
        .abandon = abandon,
        .free = kafka_sink_free,
    };
    kafka->transaction = (struct transaction){open_transaction, commit_transaction};
    kafka->connection = kafka_settings_export(settings);
    kafka_settings_warn_of_unused(settings);
    if (start(kafka, settings, options, error))
        return &kafka->sink;
    kafka_sink_free(&kafka->sink);
    return NULL;
}
