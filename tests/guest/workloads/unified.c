// SPDX-License-Identifier: GPL-2.0
/*
 * GPU kernels on the stand-in for nvidia_uvm, one after another. Each prints the driver's truth.
 * With an argument there is one kernel, on a GPU whose memory is full.
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "../modules/uvm/stand_in.h"
#include "common/common.h"

static int device;

static void run_kernel(const char *role, const struct buffer *buffer, uint64_t flags)
{
	struct uvm_stand_in_launch launch = { (uintptr_t)buffer->bytes, buffer->size, flags };
	struct uvm_stand_in_result result;
	struct truth truth;

	begin_truth(&truth);
	REQUIRE(!ioctl(device, UVM_STAND_IN_LAUNCH, &launch));
	REQUIRE(!ioctl(device, UVM_STAND_IN_WAIT, &result));
	end_truth(&truth);
	print_truth_and(
		&truth, buffer,
		"\"role\": \"%s\", \"service_ns\": %llu, \"evict_ns\": %llu, \"batches\": %llu",
		role, result.service_ns, result.evict_ns, result.batches);
	sleep_ms(30);
}

int main(int argc, char **argv)
{
	struct buffer managed = { .size = 4 * MIB, .write = true };
	struct buffer pageable = make_buffer("swap", MIB);

	device = open(UVM_STAND_IN_DEVICE, O_RDWR | O_CLOEXEC);
	REQUIRE(device >= 0);
	managed.bytes = mmap(NULL, managed.size, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
	REQUIRE(managed.bytes != MAP_FAILED);
	touch(&managed);
	if (argc > 1) {
		run_kernel(argv[1], &managed, UVM_STAND_IN_FULL);
		return 0;
	}
	run_kernel("managed", &managed, 0);
	run_kernel("pageable", &pageable, 0);
	run_kernel("ownerless", &managed, UVM_STAND_IN_NO_MM);
	return 0;
}
