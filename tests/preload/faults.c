/*
 * Loaded with LD_PRELOAD, it makes one step of a job go wrong. A step is a call that a tool makes
 * to change a file, to talk on a local socket, or to work a transaction.
 *
 *   FAULT_STEPS   a pattern for the steps that count, each spelled `TOOL CALL FILE`
 *   FAULT_LOG     a file that all processes append those steps to, and so count them by
 *   FAULT_AT      the number of the step to go wrong, from 1
 *   FAULT         kill, pause, or full: the disk is then full for every later step too
 *
 * With FAULT_NO_TRANSACTIONS, what a job writes to Kafka is seen at once, and never aborted.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <librdkafka/rdkafka.h>

enum {
    LOG_LINE_SIZE = 128
};

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static bool is_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Logs the step, and says whether it is to go wrong. */
static bool is_due(const char *call, const char *path)
{
    const char *pattern = getenv("FAULT_STEPS");
    const char *log = getenv("FAULT_LOG");
    const char *at = getenv("FAULT_AT");
    char step[LOG_LINE_SIZE];
    snprintf(step, sizeof step, "%s %s %s", program_invocation_short_name, call, basename(path));
    if (!pattern || !log || !at || strncmp(step, "cl-", 3) != 0 ||
        fnmatch(pattern, step, FNM_EXTMATCH) != 0)
        return false;

    int fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    dprintf(fd, "%-*s\n", LOG_LINE_SIZE - 1, step);
    long number = lseek(fd, 0, SEEK_CUR) / LOG_LINE_SIZE;
    close(fd);
    long due = strtol(at, NULL, 10);
    return number == due || (number > due && is_fault("full"));
}

/* Returns whether the call is to fail. */
static bool strike(void)
{
    if (is_fault("full")) {
        errno = ENOSPC;
        return true;
    }
    raise(is_fault("pause") ? SIGSTOP : SIGKILL);
    return false;
}

static bool fails(const char *call, const char *path)
{
    return is_due(call, path) && strike();
}

struct path {
    char text[PATH_MAX];
};

static struct path path_of(int fd)
{
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    struct path path = {""};
    if (readlink(link, path.text, sizeof path.text - 1) < 0)
        abort();
    return path;
}

/* The names of the parameters in the system's headers are reserved. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

/* Half of the bytes get through. */
ssize_t write(int fd, const void *bytes, size_t size)
{
    struct stat status;
    bool is_step = fd > STDERR_FILENO && fstat(fd, &status) == 0 &&
                   (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode));
    if (!is_step || !is_due("write", path_of(fd).text))
        return REAL(write)(fd, bytes, size);
    ssize_t half = REAL(write)(fd, bytes, (size + 1) / 2);
    return strike() ? -1 : half;
}

int fsync(int fd)
{
    return fails("fsync", path_of(fd).text) ? -1 : REAL(fsync)(fd);
}

int rename(const char *from, const char *to)
{
    return fails("rename", to) ? -1 : REAL(rename)(from, to);
}

int link(const char *from, const char *to)
{
    return fails("link", to) ? -1 : REAL(link)(from, to);
}

int unlink(const char *path)
{
    return !is_fault("full") && fails("unlink", path) ? -1 : REAL(unlink)(path);
}

int unlinkat(int folder, const char *path, int flags)
{
    return !is_fault("full") && fails("unlink", path) ? -1 : REAL(unlinkat)(folder, path, flags);
}

static bool has_transactions(void)
{
    return !getenv("FAULT_NO_TRANSACTIONS");
}

rd_kafka_conf_res_t rd_kafka_conf_set(rd_kafka_conf_t *conf, const char *name, const char *value,
                                      char *message, size_t message_size)
{
    if (!has_transactions() && strcmp(name, "transactional.id") == 0)
        return RD_KAFKA_CONF_OK;
    return REAL(rd_kafka_conf_set)(conf, name, value, message, message_size);
}

rd_kafka_error_t *rd_kafka_init_transactions(rd_kafka_t *client, int timeout_ms)
{
    fails("init", "transactions");
    return has_transactions() ? REAL(rd_kafka_init_transactions)(client, timeout_ms) : NULL;
}

/* It follows each init and commit, so this is also the moment after those. */
rd_kafka_error_t *rd_kafka_begin_transaction(rd_kafka_t *client)
{
    fails("begin", "transaction");
    return has_transactions() ? REAL(rd_kafka_begin_transaction)(client) : NULL;
}

int rd_kafka_produce(rd_kafka_topic_t *topic, int32_t partition, int flags, void *value,
                     size_t size, const void *key, size_t key_size, void *opaque)
{
    fails("record", "transaction");
    return REAL(rd_kafka_produce)(topic, partition, flags, value, size, key, key_size, opaque);
}

/* The commit record has reached the broker by then, which is the worse case. */
rd_kafka_error_t *rd_kafka_commit_transaction(rd_kafka_t *client, int timeout_ms)
{
    rd_kafka_flush(client, has_transactions() ? timeout_ms : -1);
    fails("commit", "transaction");
    return has_transactions() ? REAL(rd_kafka_commit_transaction)(client, timeout_ms) : NULL;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
