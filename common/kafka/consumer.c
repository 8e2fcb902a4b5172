#include "kafka/consumer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "kafka/headers.h"

enum {
    AUXILIARY_WAIT_MS = 5,
    ROUND_PAUSE_MS = 2000,
    CHECK_PAUSE_MS = 250,
};

bool consumer_load_settings(struct kafka_settings *settings, struct error *error)
{
    static const struct kafka_property defaults[] = {
        {"isolation.level", "read_committed"},
        {"auto.offset.reset", "earliest"},
        {"enable.auto.commit", "false"},
        /* A fetch for idle partitions holds up every other request to its broker this long. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.error.backoff.ms", "100"},
        /*
         * Small steps are twice as fast as the defaults, since the messages stay in the cache. The
         * queue holds two fetches, so that librdkafka decodes one while we read the other.
         */
        {"fetch.max.bytes", "1048576"},
        {"queued.min.messages", "30000"},
        {"queued.max.messages.kbytes", "16384"},
        /* Otherwise it follows fetch.max.bytes, and a larger message could never arrive. */
        {"receive.message.max.bytes", "200000000"},
        {0},
    };
    return kafka_settings_load(settings, defaults, error);
}

void consumer_shorten_queue(struct kafka_settings *settings)
{
    if (!kafka_settings_has_given(settings, "queued.min.messages"))
        kafka_settings_set(settings, "queued.min.messages", "1000");
}

bool consumer_init(struct consumer *consumer, struct kafka_settings *settings,
                   const struct option_list *topics, const char *group, struct error *error)
{
    /* A file of properties is often shared with other consumers, and must not undo these. */
    kafka_settings_set(settings, "enable.auto.commit", "false");
    kafka_settings_set(settings, "topic.auto.commit.enable", "false");
    kafka_settings_set(settings, "enable.auto.offset.store", "false");
    kafka_settings_set(settings, "auto.offset.reset", "error");
    kafka_settings_set(settings, "enable.partition.eof", "true");
    kafka_settings_set(settings, "group.id", group ? group : "");

    *consumer = (struct consumer){
        .period = {TIME_NO_START, TIME_NO_END},
        .next_check_ms = clock_steady_ms() + ROUND_PAUSE_MS,
    };
    if (!kafka_settings_set(settings, "fetch.queue.backoff.ms", "2")) {
        consumer->username = kafka_settings_copy(settings, "sasl.username");
        consumer->password = kafka_settings_copy(settings, "sasl.password");
    }
    if (!kafka_client_init(&consumer->client, RD_KAFKA_CONSUMER, settings, error))
        return false;
    for (size_t i = 0; i < topics->count; i++) {
        if (!consumer_add_topic(consumer, topics->values[i], error))
            return false;
    }
    return true;
}

bool consumer_init_auxiliary(struct consumer *consumer, const cJSON *connection,
                             const struct kafka_property *properties,
                             const struct option_list *topics, struct error *error)
{
    *consumer = (struct consumer){0};
    struct kafka_settings settings;
    kafka_settings_import(&settings, connection);
    bool is_connected = consumer_load_settings(&settings, error);
    if (is_connected) {
        kafka_settings_set_all(&settings, properties);
        kafka_settings_set_number(&settings, "fetch.wait.max.ms", AUXILIARY_WAIT_MS);
        is_connected = consumer_init(consumer, &settings, topics, NULL, error);
    }
    kafka_settings_release(&settings);
    return is_connected;
}

static void note_caught_up(struct consumer *consumer, struct partition *partition)
{
    consumer->behind_count -= !partition->has_caught_up;
    partition->has_caught_up = true;
}

void consumer_stop(struct consumer *consumer, struct partition *partition)
{
    if (!partition->is_fetching)
        return;
    rd_kafka_consume_stop(partition->topic->handle, partition->number);
    note_caught_up(consumer, partition);
    partition->is_fetching = false;
    consumer->fetching_count--;
}

void consumer_forget_last(struct partition *partition)
{
    if (partition->last)
        rd_kafka_message_destroy(partition->last);
    partition->last = NULL;
    partition->read_count = 0;
}

void consumer_release(struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->partition_count; i++) {
        consumer_stop(consumer, consumer->partitions[i]);
        consumer_forget_last(consumer->partitions[i]);
        time_filter_release(&consumer->partitions[i]->filter);
        free(consumer->partitions[i]);
    }
    free(consumer->partitions);
    if (consumer->queue)
        rd_kafka_queue_destroy(consumer->queue);
    for (size_t i = 0; i < consumer->topic_count; i++) {
        kafka_topic_release(&consumer->topics[i]->topic);
        free(consumer->topics[i]->partitions);
        free(consumer->topics[i]);
    }
    free(consumer->topics);
    free(consumer->username);
    free(consumer->password);
    kafka_client_release(&consumer->client);
}

struct partition *consumer_add(struct consumer *consumer, struct consumed_topic *topic,
                               int32_t number)
{
    struct partition *partition = memory_new(sizeof *partition);
    *partition = (struct partition){
        .topic = &topic->topic, .number = number, .index = consumer->partition_count};
    time_filter_init(&partition->filter, consumer->period, NULL);
    while (topic->known_count <= number) {
        topic->partitions = memory_grow_array(topic->partitions, (size_t)topic->known_count,
                                              sizeof(struct partition *));
        topic->partitions[topic->known_count++] = NULL;
    }
    topic->partitions[number] = partition;
    consumer->partitions = memory_grow_array(consumer->partitions, consumer->partition_count,
                                             sizeof(struct partition *));
    consumer->partitions[consumer->partition_count++] = partition;
    return partition;
}

bool consumer_start(struct consumer *consumer, struct partition *partition, int64_t start,
                    int64_t end, struct error *error)
{
    partition->next = start;
    if (start >= end)
        return true;
    rd_kafka_topic_t *topic = partition->topic->handle;
    if (consumer->queue
            ? rd_kafka_consume_start_queue(topic, partition->number, start, consumer->queue)
            : rd_kafka_consume_start(topic, partition->number, start))
        return error_set(error, "cannot read %s[%" PRId32 "]: %s", partition->topic->name,
                         partition->number, rd_kafka_err2str(rd_kafka_last_error()));
    partition->end = end;
    partition->is_filtered = time_filter_is_active(&partition->filter);
    partition->is_fetching = true;
    partition->has_caught_up = false;
    consumer->fetching_count++;
    consumer->behind_count++;
    return true;
}

struct partition *consumer_partition_of(const struct consumer *consumer,
                                        const rd_kafka_message_t *message)
{
    for (size_t i = 0; i < consumer->topic_count; i++) {
        const struct consumed_topic *topic = consumer->topics[i];
        if (topic->topic.handle == message->rkt && message->partition >= 0 &&
            message->partition < topic->known_count)
            return topic->partitions[message->partition];
    }
    return NULL;
}

static NEVER_INLINE enum fetch_result classify_event(struct consumer *consumer,
                                                     struct partition *partition,
                                                     const rd_kafka_message_t *message,
                                                     struct error *error)
{
    if (partition && message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        note_caught_up(consumer, partition);
        partition->next = message->offset < partition->end ? message->offset : partition->end;
        if (message->offset >= partition->end)
            consumer_stop(consumer, partition);
        if (!partition->blocked_since_ms || partition->blocked_offset != message->offset)
            partition->blocked_since_ms = clock_steady_ms();
        partition->blocked_offset = message->offset;
        return FETCH_NOTHING;
    }
    if (message->err == RD_KAFKA_RESP_ERR__TRANSPORT)
        return FETCH_NOTHING;
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        error_set(error, "the next offset is gone: it expired before it was read, or the "
                         "partition was cut back");
    else
        error_set(error, "%s", rd_kafka_message_errstr(message));
    if (partition)
        error_prefix(error, "%s[%" PRId32 "]: ", partition->topic->name, partition->number);
    for (size_t i = 0; i < consumer->topic_count; i++) {
        if (consumer->topics[i]->topic.handle == message->rkt)
            kafka_topic_explain(&consumer->topics[i]->topic, &consumer->client, error);
    }
    return FETCH_FAILURE;
}

static NEVER_INLINE enum fetch_result
filter_by_time(struct partition *partition, const rd_kafka_message_t *message, struct error *error)
{
    int64_t timestamp_ms = rd_kafka_message_timestamp(message, NULL);
    if (timestamp_ms == -1) {
        error_set(error,
                  "%s[%" PRId32 "]@%" PRId64 ": the message has no timestamp to choose it by; "
                  "give --from and --to as offsets",
                  partition->topic->name, partition->number, message->offset);
        return FETCH_FAILURE;
    }
    if (time_filter_takes(&partition->filter, message->offset, timestamp_ms))
        return FETCH_DATA;
    partition->next = message->offset + 1;
    return FETCH_NOTHING;
}

enum fetch_result consumer_classify(struct consumer *consumer, struct partition *partition,
                                    const rd_kafka_message_t *message, struct error *error)
{
    if (UNLIKELY(partition && !partition->is_fetching))
        return FETCH_NOTHING;
    if (UNLIKELY(message->err || !partition))
        return classify_event(consumer, partition, message, error);
    consumer->has_received = true;
    if (UNLIKELY(message->offset + 1 >= partition->end))
        consumer_stop(consumer, partition);
    if (LIKELY(message->offset < partition->end))
        return partition->is_filtered ? filter_by_time(partition, message, error) : FETCH_DATA;
    partition->next = partition->end;
    return FETCH_NOTHING;
}

enum fetch_result consumer_take_one(struct consumer *consumer, rd_kafka_message_t **message,
                                    struct partition **partition, struct error *error)
{
    *message = rd_kafka_consume_queue(consumer->queue, 0);
    if (!*message) {
        consumer_check_positions(consumer);
        consumer_wake(consumer);
        if (consumer->fetching_count)
            *message = rd_kafka_consume_queue(consumer->queue, AUXILIARY_WAIT_MS);
    }
    if (!*message)
        return consumer_check_cluster(consumer, error) ? FETCH_NOTHING : FETCH_FAILURE;
    *partition = consumer_partition_of(consumer, *message);
    enum fetch_result result = consumer_classify(consumer, *partition, *message, error);
    if (result != FETCH_DATA)
        rd_kafka_message_destroy(*message);
    return result;
}

static int32_t leader_epoch_of(const rd_kafka_message_t *message)
{
#if RD_KAFKA_VERSION >= 0x020100ff
    return rd_kafka_message_leader_epoch(message);
#else
    (void)message;
    return -1;
#endif
}

void consumer_copy(const struct consumer *consumer, struct partition *partition,
                   const rd_kafka_message_t *message, struct chunk *chunk)
{
    struct message *copy = chunk_add_message(chunk, (struct text){message->payload, message->len});
    copy->is_tombstone = !message->payload;
    copy->partition = partition->number;
    copy->origin = partition->topic->name;
    copy->position = message->offset;
    partition->next = message->offset + 1;
    if (!consumer->wants_meta)
        return;

    static const char *const timestamp_types[] = {
        [RD_KAFKA_TIMESTAMP_NOT_AVAILABLE] = "NoTimestampType",
        [RD_KAFKA_TIMESTAMP_CREATE_TIME] = "CreateTime",
        [RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME] = "LogAppendTime",
    };
    rd_kafka_timestamp_type_t type;
    copy->timestamp_ms = rd_kafka_message_timestamp(message, &type);
    if (message->key)
        copy->key = arena_copy(&chunk->arena, (struct text){message->key, message->key_len});
    /* The end of the chunk's text serves as scratch space. */
    size_t start = chunk->text.size;
    kafka_headers_write_json(message, &chunk->text);
    struct message_details *details = arena_alloc(&chunk->arena, sizeof *details);
    *details = (struct message_details){
        .headers = arena_copy(&chunk->arena, buffer_text_from(&chunk->text, start)),
        .sent_key = copy->key,
        .timestamp_type = timestamp_types[type],
        .leader_epoch = leader_epoch_of(message),
    };
    copy->details = details;
    chunk->text.size = start;
}

int64_t consumer_position(const struct consumer *consumer, const struct partition *partition)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, partition->topic->name, partition->number);
    rd_kafka_position(consumer->client.handle, list);
    int64_t position = list->elems->offset;
    kafka_offsets_free(list);
    return position;
}

int64_t consumer_known_end(const struct consumer *consumer, const struct partition *partition)
{
    int64_t end = -1;
    rd_kafka_get_watermark_offsets(consumer->client.handle, partition->topic->name,
                                   partition->number, &(int64_t){0}, &end);
    return end;
}

void consumer_check_position(struct consumer *consumer, struct partition *partition)
{
    if (partition->is_fetching && partition->end != PARTITION_ENDLESS &&
        consumer_position(consumer, partition) >= partition->end) {
        consumer_stop(consumer, partition);
        partition->next = partition->end;
    }
}

void consumer_check_positions(struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->partition_count; i++)
        consumer_check_position(consumer, consumer->partitions[i]);
}

/*
 * Before 2.2, a thread of librdkafka that finds the queue full sleeps for a second, and emptying
 * the queue does not wake it. Setting the credentials, here to what they are, is the one call that
 * wakes them all and neither blocks nor disturbs a fetch.
 */
void consumer_wake(struct consumer *consumer)
{
    if (consumer->username)
        rd_kafka_sasl_set_credentials(consumer->client.handle, consumer->username,
                                      consumer->password);
}

static bool start_new_partitions(struct consumer *consumer, struct consumed_topic *topic,
                                 struct error *error)
{
    while (topic->known_count < topic->topic.partition_count) {
        struct partition *partition = consumer_add(consumer, topic, topic->known_count);
        if (!consumer_start(consumer, partition, 0, PARTITION_ENDLESS, error))
            return false;
    }
    return true;
}

bool consumer_add_topic(struct consumer *consumer, const char *name, struct error *error)
{
    struct consumed_topic *topic = memory_new(sizeof *topic);
    consumer->topics =
        memory_grow_array(consumer->topics, consumer->topic_count, sizeof(struct consumed_topic *));
    consumer->topics[consumer->topic_count++] = topic;
    return kafka_topic_open(&topic->topic, &consumer->client, name, (struct kafka_layout){0},
                            error) &&
           (!consumer->takes_new_partitions || start_new_partitions(consumer, topic, error));
}

/* Confirm with the cluster, since the messages may only be waiting in the queue. */
static bool check_not_blocked(struct consumer *consumer, const struct partition *partition,
                              struct error *error)
{
    if (!partition->is_fetching || !partition->blocked_since_ms ||
        partition->blocked_offset != partition->next ||
        clock_steady_ms() - partition->blocked_since_ms < consumer->client.timeout_ms)
        return true;
    int64_t stable_end;
    return kafka_offset_at(&consumer->client, partition->topic->name, partition->number,
                           RD_KAFKA_OFFSET_END, &stable_end, error) &&
           (stable_end > partition->next ||
            error_set(error,
                      "%s[%" PRId32 "]: a transaction at offset %" PRId64 " has stayed open for "
                      "%gs, and hides messages that may be before the --to time. Try again when it "
                      "has ended, or raise --timeout",
                      partition->topic->name, partition->number, partition->next,
                      (double)consumer->client.timeout_ms / 1000));
}

bool consumer_check_cluster(struct consumer *consumer, struct error *error)
{
    rd_kafka_poll(consumer->client.handle, 0);
    if (!consumer->topic_count || clock_steady_ms() < consumer->next_check_ms)
        return true;

    /* One topic at a time, since the metadata request delays live messages. */
    struct consumed_topic *topic = consumer->topics[consumer->next_checked];
    bool is_answering = consumer->has_received;
    if (consumer->takes_new_partitions || !is_answering || topic->topic.missing_since_ms)
        is_answering |= kafka_topic_refresh(&topic->topic, &consumer->client);
    if (!kafka_topic_check_exists(&topic->topic, &consumer->client, error) ||
        (consumer->takes_new_partitions && !start_new_partitions(consumer, topic, error)))
        return false;
    for (size_t i = 0; consumer->limits_blocking && i < consumer->partition_count; i++) {
        if (!check_not_blocked(consumer, consumer->partitions[i], error))
            return false;
    }

    if (is_answering && ++consumer->next_checked == consumer->topic_count)
        consumer->next_checked = 0;
    bool is_round_over = is_answering && consumer->next_checked == 0;
    consumer->next_check_ms = clock_steady_ms() + (is_round_over ? ROUND_PAUSE_MS : CHECK_PAUSE_MS);
    consumer->has_received = false;
    return kafka_client_check_outage(&consumer->client, is_answering, error);
}
