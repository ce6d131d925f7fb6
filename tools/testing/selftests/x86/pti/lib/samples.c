// SPDX-License-Identifier: GPL-2.0
#include <sys/syscall.h>
#include <unistd.h>

#include "samples.h"
#include "system.h"

#define RING_SIZE	(16 * PAGE_SIZE)

static struct perf_event_mmap_page *ring;

bool start_sampling(enum perf_sw_ids event, uint64_t period, bool kernel_too)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = event,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN,
		.exclude_kernel = !kernel_too,
		.exclude_callchain_user = true,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	if (fd < 0)
		return false;
	ring = mmap(NULL, PAGE_SIZE + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return ring != MAP_FAILED;
}

/* A record may wrap round the end of the ring. */
static void copy_out(void *to, uint64_t from, size_t size)
{
	char *out = to;

	while (size--)
		*out++ = ((char *)ring)[PAGE_SIZE + from++ % RING_SIZE];
}

const struct sample *next_sample(void)
{
	struct perf_event_header header;
	static struct sample sample;
	uint64_t at;

	do {
		at = ring->data_tail;
		if (at == __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE))
			return NULL;
		copy_out(&header, at, sizeof(header));
		if (header.type == PERF_RECORD_SAMPLE)
			copy_out(&sample, at + sizeof(header), header.size - sizeof(header));
		__atomic_store_n(&ring->data_tail, at + header.size, __ATOMIC_RELEASE);
	} while (header.type != PERF_RECORD_SAMPLE);
	return &sample;
}
