// SPDX-License-Identifier: GPL-2.0
/* What all queues share. They run side by side, as if each had an engine of its own. */
#include <irqsrcs_vmc_1_0.h>
#include <soc15_ih_clientid.h>
#include <string.h>

#include "log.h"
#include "queue.h"

/* How often a queue that waits looks again, and how often it repeats a fault. */
#define POLL_NS 250000
#define FAULT_REPEAT_NS 100000000
#define FAULT_IS_WRITE 0x20
#define FAULT_IS_RETRIED 0x80

enum comparison {
	ALWAYS = 0,
	EQUAL = 3
};

static struct queue *queues;

void queue_add(struct queue *queue)
{
	queue->next = queues;
	queues = queue;
}

void queue_set_doorbell(struct queue *queue, bool is_enabled, uint32_t offset)
{
	queue->has_doorbell = is_enabled;
	queue->doorbell = offset;
	queue->written = 0;
}

void queue_start(struct queue *queue, const struct ring *ring, uint64_t written)
{
	queue->ring = *ring;
	if (written > queue->written)
		queue->written = written;
	queue->is_active = true;
	log_span("start", queue->name, now_ns(), ", \"vmid\": %u", ring->vmid);
}

void queue_stop(struct queue *queue)
{
	if (queue->is_active)
		log_span("stop", queue->name, now_ns(), ", \"vmid\": %u", queue->ring.vmid);
	queue->is_active = queue->is_busy = queue->job.is_open = false;
	queue->bytes_done = queue->fault.begin_ns = queue->busy_until_ns = 0;
}

void queues_ring(uint32_t doorbell, uint64_t value)
{
	const struct format *format;
	struct queue *queue;

	for (queue = queues; queue; queue = queue->next) {
		format = queue->ring.format;
		if (!queue->has_doorbell || queue->doorbell != doorbell)
			continue;
		queue->written = (value + format->rings_last) * format->position_bytes;
		log_span("doorbell", queue->name, now_ns(), ", \"position\": %lu", queue->written);
	}
}

static uint32_t current_vmid(const struct queue *queue)
{
	return queue->job.is_open ? queue->job.vmid : queue->ring.vmid;
}

static void raise_fault(struct queue *queue, uint64_t address, bool is_write)
{
	const struct interrupt interrupt = {
		.client =
			queue->hub->is_multimedia ? SOC15_IH_CLIENTID_VMC : SOC15_IH_CLIENTID_UTCL2,
		.source = VMC_1_0__SRCID__VM_FAULT,
		.vmid = current_vmid(queue),
		.is_multimedia = queue->hub->is_multimedia,
		.data = { address >> 12, (address >> 44 & 0xf) | FAULT_IS_RETRIED |
						 (is_write ? FAULT_IS_WRITE : 0) },
	};
	uint64_t now = now_ns();

	if (!memory_retries(queue->hub, interrupt.vmid))
		fail("%s faulted at %#lx in context %u", queue->name, address, interrupt.vmid);
	if (!queue->fault.begin_ns)
		queue->fault.begin_ns = now;
	else if (queue->fault.page == address / PAGE_BYTES &&
		 now < queue->fault.raised_ns + FAULT_REPEAT_NS)
		return;
	queue->fault.page = address / PAGE_BYTES;
	queue->fault.raised_ns = now;
	interrupts_raise(&interrupt);
}

void *queue_map(struct queue *queue, uint64_t address, bool is_write)
{
	void *bytes = memory_translate(queue->hub, current_vmid(queue), address, is_write);

	if (!bytes) {
		raise_fault(queue, address, is_write);
	} else if (queue->fault.begin_ns && queue->fault.page == address / PAGE_BYTES) {
		log_span("fault", queue->name, queue->fault.begin_ns, ", \"address\": %lu",
			 address);
		queue->fault.begin_ns = 0;
	}
	return bytes;
}

static bool transfer(struct queue *queue, uint64_t address, char *data, size_t size, bool is_write)
{
	size_t done, part;
	void *bytes;

	for (done = 0; done < size; done += part) {
		part = least(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
		bytes = queue_map(queue, address + done, is_write);
		if (!bytes)
			return false;
		memcpy(is_write ? bytes : data + done, is_write ? data + done : bytes, part);
	}
	return true;
}

bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size)
{
	return transfer(queue, address, data, size, false);
}

bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size)
{
	return transfer(queue, address, (char *)data, size, true);
}

uint64_t queue_packet_address(const struct queue *queue, uint32_t word)
{
	if (queue->job.is_open)
		return queue->job.address + 4UL * word;
	return queue->ring.address + (queue->ring.read + 4UL * word) % queue->ring.size;
}

bool queue_write_inline(struct queue *queue, uint64_t address, uint32_t first, uint32_t count)
{
	uint32_t i, word;

	for (i = 0; i < count; i++)
		if (!queue_read(queue, queue_packet_address(queue, first + i), &word, 4) ||
		    !queue_write(queue, address + 4UL * i, &word, 4))
			return false;
	return true;
}

void queue_call(struct queue *queue, uint32_t vmid, uint64_t address, uint32_t words)
{
	if (queue->job.is_open)
		fail("%s has an indirect buffer within another", queue->name);
	queue->job.is_open = true;
	queue->job.vmid = vmid;
	queue->job.address = address;
	queue->job.end = address + 4UL * words;
	queue->job.begin_ns = now_ns();
	queue->job.bytes = 0;
}

void queue_interrupt(const struct queue *queue, uint8_t source, uint32_t context)
{
	interrupts_raise(&(struct interrupt){ .client = queue->client,
					      .source = source,
					      .ring = queue->ring_id,
					      .vmid = queue->ring.vmid,
					      .is_multimedia = queue->hub->is_multimedia,
					      .data = { context } });
}

bool queue_compare(uint32_t function, uint32_t value, uint32_t reference)
{
	if (function != ALWAYS && function != EQUAL)
		fail("the unknown comparison %u", function);
	return function == ALWAYS || value == reference;
}

static void report_position(struct queue *queue)
{
	const struct ring *ring = &queue->ring;
	uint64_t position = ring->read / ring->format->position_bytes;
	void *report = memory_translate(queue->hub, ring->vmid, ring->report_address, true);

	if (!report)
		fail("%s cannot report its position at %#lx", queue->name, ring->report_address);
	memcpy(report, &position, ring->format->report_bytes);
}

static bool run_packet(struct queue *queue)
{
	bool is_in_job = queue->job.is_open;
	uint64_t *position = is_in_job ? &queue->job.address : &queue->ring.read;
	uint64_t left = ((is_in_job ? queue->job.end : queue->written) - *position) / 4;
	uint32_t packet[PACKET_WORDS] = { 0 }, length, i;

	for (i = 0; i < least(left, PACKET_WORDS); i++)
		if (!queue_read(queue, queue_packet_address(queue, i), &packet[i], 4))
			return false;
	length = queue->ring.format->length(packet);
	if (length > left)
		fail("%s has only a part of the packet %#x", queue->name, packet[0]);
	if (!queue->ring.format->execute(queue, packet))
		return false;
	*position += 4UL * length;
	queue->bytes_done = 0;
	if (!is_in_job)
		report_position(queue);
	return true;
}

static uint64_t run(struct queue *queue)
{
	while (queue->is_active && (queue->job.is_open || queue->ring.read < queue->written)) {
		/* While it is busy, it makes up for the time by which this process wakes late. */
		if (!queue->is_busy)
			queue->busy_until_ns = now_ns();
		queue->is_busy = true;
		if (now_ns() < queue->busy_until_ns)
			return queue->busy_until_ns;
		if (queue->job.is_open && queue->job.address == queue->job.end) {
			log_span("job", queue->name, queue->job.begin_ns,
				 ", \"vmid\": %u, \"bytes\": %lu", queue->job.vmid,
				 queue->job.bytes);
			queue->job.is_open = false;
		} else if (!run_packet(queue)) {
			queue->is_busy = now_ns() < queue->busy_until_ns;
			return queue->is_busy ? queue->busy_until_ns : now_ns() + POLL_NS;
		}
	}
	queue->is_busy = false;
	return NEVER;
}

uint64_t queues_run(void)
{
	uint64_t due_ns = NEVER;
	struct queue *queue;

	for (queue = queues; queue; queue = queue->next)
		due_ns = least(due_ns, run(queue));
	return due_ns;
}
