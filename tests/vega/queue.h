/* SPDX-License-Identifier: GPL-2.0 */
/* What all queues share: a ring of packets, its doorbell, indirect buffers, faults and pace. */
#ifndef VEGA_QUEUE_H
#define VEGA_QUEUE_H

#include "interrupts.h"
#include "memory.h"

/* No packet is longer, but for the data that some carry. */
#define PACKET_WORDS 16

struct queue;

/* A kind of packets. */
struct format {
	/* The length in words of a packet, of which @packet has the beginning. */
	uint32_t (*length)(const uint32_t *packet);
	/* False if it has to wait. It is then called again, with the same packet. */
	bool (*execute)(struct queue *queue, const uint32_t *packet);
	/* The unit in which the driver and the queue tell each other of positions. */
	uint32_t position_bytes;
	/* How many bytes the report of a position has. */
	uint32_t report_bytes;
	/* Whether a doorbell names the last packet, and not the end of it. */
	bool rings_last;
};

/* Positions in the ring count bytes, and never wrap. */
struct ring {
	const struct format *format;
	uint32_t vmid;
	uint64_t address;
	uint64_t size;
	uint64_t read;
	uint64_t report_address;
};

struct queue {
	char name[16];
	const struct hub *hub;
	/* What tells its interrupts from other queues'. */
	uint8_t client;
	uint8_t ring_id;

	bool has_doorbell;
	uint32_t doorbell;
	uint64_t written;
	bool is_active;
	struct ring ring;
	/* The indirect buffer that it is in. Each is a job in the log. */
	struct {
		bool is_open;
		uint32_t vmid;
		uint64_t address, end;
		uint64_t begin_ns, bytes;
	} job;
	struct {
		uint64_t page;
		uint64_t begin_ns; /* 0 for no fault */
		uint64_t raised_ns;
	} fault;
	uint64_t bytes_done; /* of the current packet */
	uint64_t busy_until_ns;
	bool is_busy;
	struct queue *next;
};

/* Makes it known, once. */
void queue_add(struct queue *queue);
void queue_set_doorbell(struct queue *queue, bool is_enabled, uint32_t offset);
/* @written counts only if no doorbell has told of more. */
void queue_start(struct queue *queue, const struct ring *ring, uint64_t written);
/* A packet that it has begun will begin again. */
void queue_stop(struct queue *queue);
void queues_ring(uint32_t doorbell, uint64_t value);
/* Lets each queue do what is due, and returns when more will be. */
uint64_t queues_run(void);

/* For packets. Addresses are in the context of the packet, and false or NULL is for a fault. */
void *queue_map(struct queue *queue, uint64_t address, bool is_write);
bool queue_read(struct queue *queue, uint64_t address, void *data, size_t size);
bool queue_write(struct queue *queue, uint64_t address, const void *data, size_t size);
/* The address of a word of the current packet. */
uint64_t queue_packet_address(const struct queue *queue, uint32_t word);
/* Writes @count words of the packet, from the word @first on, to @address. */
bool queue_write_inline(struct queue *queue, uint64_t address, uint32_t first, uint32_t count);
void queue_call(struct queue *queue, uint32_t vmid, uint64_t address, uint32_t words);
void queue_interrupt(const struct queue *queue, uint8_t source, uint32_t context);
/* The comparison that both engines' polling packets name by @function. */
bool queue_compare(uint32_t function, uint32_t value, uint32_t reference);

#endif
