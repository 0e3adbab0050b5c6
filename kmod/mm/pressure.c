// SPDX-License-Identifier: GPL-2.0
/* Recognises the throttling at memory.high, in kernels where only its sleep can be probed. */
#include "mm/pressure.h"

bool hfk_sleep_is_throttling(struct pt_regs *regs)
{
	char caller[sizeof(HFK_OLD_OVER_HIGH_FUNCTION)];

	/* The name is cut to this length, since the compiler may have added a suffix. */
	scnprintf(caller, sizeof(caller), "%ps", hfk_return_address(regs));
	return !strcmp(caller, HFK_OLD_OVER_HIGH_FUNCTION);
}

#ifdef CONFIG_MEMCG
struct mem_cgroup *hfk_memcg_over_high(void)
{
	struct mem_cgroup *memcg = mem_cgroup_from_task(current);

	while (memcg && page_counter_read(&memcg->memory) <= READ_ONCE(memcg->memory.high) &&
	       page_counter_read(&memcg->swap) <= READ_ONCE(memcg->swap.high))
		memcg = parent_mem_cgroup(memcg);
	return memcg;
}
#endif
