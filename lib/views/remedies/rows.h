/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * Every remedy, the best first, as REMEDY(id, audience, causes, needs, excludes, setting, text).
 * A command stands between backquotes, and a test runs it as it is.
 * Documentation/reference/causes.md is checked against these rows. Only table.c includes this file.
 */
/* clang-format off */

/* A limit is behind all that it evicts. */
REMEDY("raise-limit", ADMIN, OF(MEMORY_LIMIT) | OF(SWAP_IN) | OF(FILE_READ),
	IF(AT_LIMIT) | IF(EVICTED), 0, NULL,
	"{raise-limit}")
REMEDY("fit-the-gpu", DEVELOPER, OF(BUFFER_MOVE) | OF(FAULT_SERVICE) | OF(PINNING), IF(OVERSUBSCRIBED), 0, NULL,
	"The managed memory in use does not fit the GPU, so each fault evicts other pages, and prefetching cannot help. Work on less at a time, or move other programs off this GPU.")
REMEDY("prefetch-to-device", DEVELOPER, ALL_CAUSES & ~OF(BUFFER_MOVE), IF(DEVICE_FAULT), IF(OVERSUBSCRIBED), NULL,
	"The device faulted, so prefetch {buffer} to it ahead of its use: with ibv_advise_mr() for RDMA, cudaMemPrefetchAsync() on CUDA, or hipMemPrefetchAsync() on ROCm.")

/* PyTorch's DataLoader. */
REMEDY("persistent-workers", DEVELOPER, OF(COPY_ON_WRITE) | OF(FORK), IF(TORCH), IF(DATA_FILE), NULL,
	"If a DataLoader forks its workers anew for each epoch, pass it persistent_workers=True.")
REMEDY("more-workers", DEVELOPER, OF(FILE_READ), IF(LOADER) | IF(DATA_FILE), IF(REFAULT), NULL,
	"Raise the DataLoader's num_workers and prefetch_factor, so that more reads are under way at once. That helps unless the storage is already at its full speed.")
REMEDY("pin-memory", DEVELOPER, OF(FILE_MAP) | OF(UNMAP), IF(BATCH), IF(LOADER), NULL,
	"Pass pin_memory=True to the DataLoader. Another thread then takes each batch out of shared memory.")
REMEDY("smaller-batches", DEVELOPER, OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(FILE_MAP) | OF(UNMAP), IF(BATCH), 0, NULL,
	"A DataLoader's worker puts each batch into new shared memory. Have the dataset return a smaller type, such as torch.uint8, and convert it on the GPU.")

/* Memory that was evicted or moved. */
REMEDY("raise-ttm-limit", ADMIN, OF(SWAP_OUT) | OF(SWAP_IN), IF(TTM), 0, HFK_FACT_TTM_LIMIT,
	"TTM keeps only so many pages of the GPU's buffers in system memory. If the machine has memory to spare, {raise-ttm-limit}.")
REMEDY("lock", DEVELOPER, OF(SWAP_IN), 0, IF(AT_LIMIT) | IF(READ) | IF(DRIVER), NULL,
	"Lock {buffer} with mlock(), which ulimit -l must allow.{if-it-fits}")
REMEDY("allocate-pinned", DEVELOPER, OF(SWAP_IN) | OF(MIGRATION), IF(CUDA) | IF(OWN_MAPPING), IF(AT_LIMIT) | IF(ROCM), NULL,
	"Pin {buffer} with {pin}, so that it is never swapped or moved.{if-it-fits}")
REMEDY("no-swap", ADMIN, OF(SWAP_IN), 0, IF(AT_LIMIT), HFK_FACT_SWAPPINESS,
	"Keep the program out of swap: {no-swap}.{if-it-fits}")
REMEDY("lock-in-place", DEVELOPER, OF(MIGRATION), 0, IF(AT_LIMIT), HFK_FACT_COMPACT_LOCKED,
	"Lock {buffer} with mlock(), and keep compaction from moving locked pages: `sysctl -w vm.compact_unevictable_allowed=0`.{if-it-fits}")
REMEDY("rocm-pinned", ADMIN, OF(SWAP_IN) | OF(MIGRATION), IF(ROCM), IF(AT_LIMIT) | IF(READ) | IF(DRIVER), NULL,
	"ROCm does not pin what hipHostMalloc() gives, unless the program runs with `HSA_USERPTR_FOR_PAGED_MEM=0`.{if-it-fits}")
REMEDY("no-proactive-compaction", ADMIN, OF(MIGRATION), 0, 0, HFK_FACT_COMPACTION,
	"If compaction moved the pages, free some memory, or have it run only on demand: `sysctl -w vm.compaction_proactiveness=0`.")
REMEDY("protect-memory", ADMIN, OF(FILE_READ) | OF(SWAP_IN), IF(EVICTED), IF(AT_LIMIT) | IF(TTM), NULL,
	"Have reclaim take from other programs first: {protect}. The cgroups above it need as much.")
REMEDY("move-neighbour", ADMIN, OF(MEMORY_LIMIT) | OF(SWAP_IN) | OF(FILE_READ) | OF(RECLAIM), IF(NEIGHBOUR), 0, NULL,
	"Run {neighbour} elsewhere, or at another time.")
REMEDY("read-once", DEVELOPER, OF(FILE_READ), IF(REFAULT), IF(CODE), NULL,
	"The page cache could not hold {buffer}, so reading ahead does not help. Make all passes over one piece of it before going on to the next.")
REMEDY("stream", DEVELOPER, OF(MEMORY_LIMIT) | OF(SWAP_IN), IF(AT_LIMIT), 0, NULL,
	"Keep less in memory at once: work through the data in pieces, with one small buffer.")
REMEDY("reclaim-sooner", ADMIN, OF(RECLAIM), 0, 0, HFK_FACT_WATERMARK_SCALE,
	"The machine ran out of free memory. Have kswapd keep more of it free: `sysctl -w vm.watermark_scale_factor=1000`.")
REMEDY("compact-first", ADMIN, OF(COMPACTION), 0, 0, NULL,
	"Memory is fragmented. Compact it before the job starts: `sysctl -w vm.compact_memory=1`.")
REMEDY("defer-compaction", ADMIN, OF(COMPACTION), IF(PRIVATE) | IF(DEFRAG_WAITS), 0, HFK_FACT_THP_DEFRAG,
	"Have faults take small pages where no huge page is free: `echo defer >/sys/kernel/mm/transparent_hugepage/defrag`. That helps only if compaction takes longer than the further faults would.")

/* Files. */
REMEDY("read-whole", DEVELOPER, OF(FILE_READ), IF(REMOTE), IF(REFAULT) | IF(READ), NULL,
	"On {file-system}, each jump within a file is slow. Read {buffer} once from start to end, with read(), before its parts are used.")
REMEDY("read-ahead", DEVELOPER, OF(FILE_READ), IF(DATA_FILE), IF(REFAULT) | IF(READ), NULL,
	"Fetch {buffer} while the program does other work: have a thread call madvise(MADV_WILLNEED) on each 128 KiB of it. One call for all of it fetches only the start.")
REMEDY("read-on-thread", DEVELOPER, OF(FILE_READ), IF(READ), IF(REFAULT) | IF(CODE), NULL,
	"Read {buffer} on another thread, while the program does other work.")
REMEDY("cache-file", ADMIN, OF(FILE_READ), 0, IF(REFAULT), NULL,
	"Move {buffer} to faster storage, or {cache} while the machine is idle.")
REMEDY("raise-read-ahead", ADMIN, OF(FILE_READ), IF(SHORT_READ_AHEAD), IF(REFAULT) | IF(AT_LIMIT), NULL,
	"If the storage is slow to answer, and most of each file is used, read more at a time: {raise-read-ahead}.")
REMEDY("load-mapped", DEVELOPER, OF(FILE_READ) | OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(MEMORY_LIMIT), IF(CHECKPOINT), IF(CODE) | IF(LOADER) | IF(RUNTIME_OWNS) | IF(REFAULT), NULL,
	"If this is torch.load(), pass it mmap=True. That saves a copy of the checkpoint, and the reading of the tensors that are not used.")
REMEDY("keep-mapped", DEVELOPER, OF(FILE_MAP) | OF(UNMAP), IF(DATA_FILE) | IF(REPEATED), IF(BATCH), NULL,
	"Map {buffer} once, and keep it mapped.")
REMEDY("warm-up", DEVELOPER, OF(FILE_MAP), IF(CODE), 0, NULL,
	"Code in {buffer} ran for the first time. Run one step beforehand, while the program waits for its first input.")
REMEDY("map-ahead", DEVELOPER, OF(FILE_MAP), 0, IF(CODE) | IF(BATCH), NULL,
	"Have a thread call madvise(MADV_POPULATE_READ) on {buffer}, while the program does other work.")
REMEDY("map-read-only", DEVELOPER, OF(COPY_ON_WRITE), IF(DATA_FILE), 0, NULL,
	"Writing to or pinning a private, writable mapping copies each page. Unless the program changes {buffer}, map it read-only.")
REMEDY("write-later", DEVELOPER, OF(FILE_WRITE), 0, 0, NULL,
	"Write into memory, and let another thread save that to {buffer}.")
REMEDY("raise-dirty-limit", ADMIN, OF(FILE_WRITE), 0, IF(AT_LIMIT), HFK_FACT_DIRTY_RATIO,
	"Let more wait to be written: `sysctl -w vm.dirty_ratio=40`. More is then lost if the machine crashes.")

/* Forks. A child that uses a buffer dies if that is marked MADV_DONTFORK. */
REMEDY("spawn-workers", DEVELOPER, OF(COPY_ON_WRITE), IF(CHILD), IF(DATA_FILE), NULL,
	"A forked child wrote to memory that it had inherited. Start workers once, with posix_spawn() or multiprocessing's spawn method, and let them load their own data.")
REMEDY("write-elsewhere", DEVELOPER, OF(COPY_ON_WRITE), IF(CHILD), IF(DATA_FILE), NULL,
	"Keep what children write apart from what they only read. In Python, each use of an object writes to it, so hold the data in NumPy arrays and not in lists.")
REMEDY("spawn", DEVELOPER, OF(FORK), 0, 0, NULL,
	"A fork copies the page tables of {buffer}, and all of it that is pinned. Start children with posix_spawn() or multiprocessing's spawn method.")
REMEDY("fork-first", DEVELOPER, OF(COPY_ON_WRITE) | OF(FORK), 0, IF(DATA_FILE), NULL,
	"After a fork, each page faults at its next write. Fork the children once, before {buffer} is filled, and keep them.")
REMEDY("dont-fork", DEVELOPER, OF(COPY_ON_WRITE) | OF(FORK), IF(PARENT) | IF(OWN_MAPPING), IF(CHILD) | IF(CHILDREN_WROTE), NULL,
	"Only if no child ever reads or writes {buffer}, mark it with madvise(MADV_DONTFORK). A child that does is killed.")

/* New memory. */
REMEDY("reuse-pinned", DEVELOPER, OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(PINNING), IF(RUNTIME_OWNS) | IF(REPEATED), 0, NULL,
	"The runtime fills the pinned memory that it allocates. Allocate such a buffer once, and reuse it.")
REMEDY("allocate-early", DEVELOPER, OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(PINNING), IF(RUNTIME_OWNS), 0, NULL,
	"The runtime fills the pinned memory that it allocates. Allocate it on another thread, while the program does other work.")
REMEDY("keep-freed-memory", ADMIN, OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(UNMAP), IF(PRIVATE) | IF(REPEATED), IF(RUNTIME_OWNS) | IF(AT_LIMIT), NULL,
	"If {buffer} comes from glibc's malloc, have that keep what is freed: run the program with `MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1099511627776`. It then stays at its largest size.")
REMEDY("reuse", DEVELOPER, OF(FIRST_TOUCH) | OF(HUGE_PAGE) | OF(UNMAP), IF(REPEATED), IF(RUNTIME_OWNS) | IF(BATCH), NULL,
	"Allocate {buffer} once, and reuse it.")
REMEDY("huge-pages", DEVELOPER, OF(FIRST_TOUCH), IF(PRIVATE) | IF(LARGE), IF(RUNTIME_OWNS) | IF(THP_NEVER) | IF(AT_LIMIT) | IF(FRAGMENTED), HFK_FACT_THP,
	"If most of {buffer} is used, call madvise(MADV_HUGEPAGE) on it before it is first touched.")
REMEDY("touch-ahead", DEVELOPER, OF(FIRST_TOUCH) | OF(HUGE_PAGE), 0, IF(RUNTIME_OWNS) | IF(BATCH), NULL,
	"Have one or more threads call madvise(MADV_POPULATE_WRITE) on {buffer}, while the program does other work. On the same thread, that only moves the time.")
REMEDY("huge-pages-for-all", ADMIN, OF(FIRST_TOUCH), IF(PRIVATE) | IF(LARGE) | IF(THP_RESTRICTED), IF(AT_LIMIT) | IF(FRAGMENTED), HFK_FACT_THP,
	"If the machine has memory to spare, give every program huge pages: `echo always >/sys/kernel/mm/transparent_hugepage/enabled`.")
REMEDY("small-pages", DEVELOPER, OF(HUGE_PAGE), IF(PRIVATE), IF(RUNTIME_OWNS), NULL,
	"If little of {buffer} is used, call madvise(MADV_NOHUGEPAGE) on it, which saves clearing the rest.")
REMEDY("free-elsewhere", DEVELOPER, OF(UNMAP), 0, 0, NULL,
	"Free {buffer} on a thread that nothing waits for, and that holds no lock. In Python it must not hold the GIL.")
REMEDY("serve-more", DEVELOPER, OF(USERFAULTFD), 0, 0, NULL,
	"Have the userfaultfd handler fill more of {buffer} for each fault.")

/* The address space. */
REMEDY("no-balancing", ADMIN, OF(NUMA), 0, 0, HFK_FACT_NUMA_BALANCING,
	"Switch NUMA balancing off: `sysctl -w kernel.numa_balancing=0`.")
REMEDY("bind-memory", ADMIN, OF(NUMA), 0, 0, NULL,
	"Run the program under `numactl --localalloc`, which takes its memory out of NUMA balancing.")
REMEDY("stop-reading-maps", ADMIN, OF(MMAP_LOCK), IF(OTHER_PROCESS), 0, NULL,
	"The lock's holder, {holder}, is another process. If it reads smaps, smaps_rollup or numa_maps in /proc, have it read statm instead.")
REMEDY("slow-khugepaged", ADMIN, OF(MMAP_LOCK), IF(KHUGEPAGED), 0, HFK_FACT_THP,
	"khugepaged holds the lock while it makes huge pages. Have it run less often: `echo 600000 >/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs`.")
REMEDY("no-breakpoints", ADMIN, OF(MMAP_LOCK), IF(KERNEL_WORKER), 0, NULL,
	"The lock's holder, {holder}, works for a driver or for hfk's own breakpoints. Record with --no-calls, and see whether the wait goes.")
REMEDY("fewer-mappings", DEVELOPER, OF(MMAP_LOCK), 0, IF(OTHER_PROCESS) | IF(KHUGEPAGED) | IF(KERNEL_WORKER), NULL,
	"Take mmap(), munmap(), mprotect() and fork() out of the other threads' loops. malloc makes such calls for large buffers, so reuse those.")

/* Drivers. */
REMEDY("copy-first", DEVELOPER, OF(PINNING), IF(RETRIED), 0, NULL,
	"The driver kept retrying hmm_range_fault on {buffer}. Copy the data to the heap first, and look for a newer kernel or driver.")
REMEDY("register-once", DEVELOPER, OF(PINNING), 0, IF(RETRIED) | IF(RUNTIME_OWNS) | IF(DEVICE_FAULT), NULL,
	"Register {buffer} with the driver once, and reuse it. For direct I/O, io_uring can register buffers. amdgpu looks at userptr memory again in every submit, so there use a buffer of the driver's.")
REMEDY("use-device-memory", DEVELOPER, OF(FAULT_SERVICE), 0, IF(OVERSUBSCRIBED), NULL,
	"Keep {buffer} where the device needs no fault to reach it, such as in its own memory.")
REMEDY("stay-on-one-side", DEVELOPER, OF(DEVICE_MIGRATION), 0, 0, NULL,
	"The CPU and the GPU take turns with {buffer}. Prefetch it to the side that uses it next, with cudaMemPrefetchAsync() or hipMemPrefetchAsync(), or give it a preferred location.")
REMEDY("leave-userptr-alone", DEVELOPER, OF(INVALIDATION), IF(BEHIND_NOTIFIER), 0, NULL,
	"That task touched userptr memory that the GPU was using, and no process can submit until the GPU is done with it. Keep such buffers mapped while they are in use, or copy through the driver's own.")
REMEDY("keep-registered", DEVELOPER, OF(INVALIDATION), 0, IF(BEHIND_NOTIFIER), NULL,
	"Unmapping, freeing or protecting a registered buffer holds the device up. Register one staging buffer, leave it alone, and copy through it.")
REMEDY("rocm-staging", ADMIN, OF(INVALIDATION), IF(UNMAPPED) | IF(ROCM), IF(BEHIND_NOTIFIER), NULL,
	"Have ROCm stage its copies, and register no buffer for them: run the program with `GPU_PINNED_MIN_XFER_SIZE=1000000`.")
REMEDY("reuse-gpu-buffers", DEVELOPER, OF(BUFFER_ALLOC) | OF(DEVICE_MAP), 0, 0, NULL,
	"Create GPU buffers and textures once, keep them mapped, and reuse them. They then fault again only if the driver moves them.")
REMEDY("own-gpu", ADMIN, OF(BUFFER_MOVE), IF(QUEUES_STOP), 0, NULL,
	"Memory for the GPU ran out, and evicting any buffer of a compute process stops all of its queues. Give the process a GPU that no display or other program uses.")
REMEDY("fewer-buffers", DEVELOPER, OF(BUFFER_MOVE) | OF(SWAP_OUT), 0, 0, NULL,
	"The GPU's buffers do not fit the memory that the driver has for them. Keep fewer at a time, and free each after its use.")
REMEDY("resizable-bar", ADMIN, OF(BUFFER_MOVE), 0, IF(QUEUES_STOP) | IF(OVERSUBSCRIBED), NULL,
	"Close other GPU programs. If the CPU can map only a part of the GPU's memory, enable Resizable BAR in the firmware.")
REMEDY("use-the-module", ADMIN, OF(UNKNOWN), 0, 0, NULL,
	"The capture does not tell why {buffer} faulted. Record with hfkmod, which reads the page tables.")

/* clang-format on */
