// SPDX-License-Identifier: GPL-2.0
/* Has NVIDIA's real nvidia-uvm populate memory that is in swap, and then submits a job. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "../common/gpu.h"

#define UVM_INITIALIZE 0x30000001
#define UVM_POPULATE_PAGEABLE 71

int main(void)
{
	struct buffer buffer = make_buffer("swap", 2 * MIB);
	int device = open("/dev/nvidia-uvm", O_RDWR | O_CLOEXEC);
	struct {
		uint64_t flags;
		uint32_t status;
	} start = { 0 };
	struct {
		uint64_t base, length;
		uint32_t flags, status;
	} range = { .base = (uintptr_t)buffer.bytes, .length = buffer.size };
	struct truth truth;

	open_vgem();
	REQUIRE(device >= 0 && !ioctl(device, UVM_INITIALIZE, &start) && !start.status);
	run_job();
	begin_truth(&truth);
	REQUIRE(!ioctl(device, UVM_POPULATE_PAGEABLE, &range) && !range.status);
	end_truth(&truth);
	run_job();
	print_truth(&truth, &buffer);
	return 0;
}
