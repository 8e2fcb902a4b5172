#include "base/prefault.h"

#include <linux/mman.h> /* glibc has MADV_POPULATE_WRITE only from 2.35 on */
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
    MOST_REQUESTS = 16
};

/* It is held while a request is served too, so that those pages stay where they are. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct iovec requests[MOST_REQUESTS];
static atomic_size_t request_count; /* includes the one being served */

bool prefault_request(char *start, size_t size)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return false;
    bool has_room = request_count < MOST_REQUESTS;
    if (has_room)
        requests[request_count++] = (struct iovec){start, size};
    pthread_mutex_unlock(&lock);
    return has_room;
}

void prefault_cancel(const char *start, size_t size)
{
    if (!prefault_is_wanted())
        return;
    pthread_mutex_lock(&lock);
    size_t kept = 0;
    for (size_t i = 0; i < request_count; i++) {
        if ((uintptr_t)requests[i].iov_base - (uintptr_t)start >= size)
            requests[kept++] = requests[i];
    }
    request_count = kept;
    pthread_mutex_unlock(&lock);
}

bool prefault_is_wanted(void)
{
    return request_count > 0;
}

void prefault_serve(void)
{
    pthread_mutex_lock(&lock);
    if (request_count) {
        struct iovec pages = requests[request_count - 1];
        madvise(pages.iov_base, pages.iov_len, MADV_POPULATE_WRITE);
        request_count--;
    }
    pthread_mutex_unlock(&lock);
}
