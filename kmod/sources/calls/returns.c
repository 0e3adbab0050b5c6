// SPDX-License-Identifier: GPL-2.0
/*
 * A return is caught by a hardware breakpoint on the return address, which is the
 * thread's own and fires once. A return uprobe would instead replace that address
 * on the stack, which aborts a C++ exception, crashes Go and coroutines, cuts
 * backtraces short and, on some kernels, makes a system call that seccomp kills for.
 */
#include <linux/hashtable.h>
#include <linux/moduleparam.h>
#include <linux/perf_event.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat/uprobes.h"
#include "core/emit.h"
#include "core/source.h"
#include "sources/calls/returns.h"

#define CALLER_BITS 10
/* With each so many callers, those that have exited are freed, even if the reader is stopped. */
#define CALLERS_A_SWEEP 256

static unsigned int call_rate_limit = 20000;
module_param(call_rate_limit, uint, 0644);
MODULE_PARM_DESC(call_rate_limit, "Traced calls a second of one thread, or 0 for no limit");

/* One thread in one session. While the thread lives, no other thread touches its caller. */
struct caller {
	struct hlist_node link;
	struct hlist_node gone;
	struct rcu_head rcu;
	struct task_struct *task;
	unsigned int session_number;
	struct perf_event *breakpoint;
	u64 exec_id; /* an exec may end a thread's perf events */
	bool armed;
	u8 serial;
	u32 probe;
	unsigned long stack; /* the stack pointer at the call's entry */
	unsigned long return_address;
	unsigned long result_address;
	unsigned long second_end; /* in jiffies */
	unsigned int calls_this_second;
	u64 too_busy_exec_id; /* plus 1, or 0 */
};

static DEFINE_HASHTABLE(callers, CALLER_BITS);
static DEFINE_SPINLOCK(callers_lock);
static atomic_t caller_counts[HFK_MAX_SESSIONS];
static DEFINE_MUTEX(idle_breakpoint_lock);
static struct perf_event *idle_breakpoint;

static bool has_frame(const struct caller *caller)
{
	return !HFK_CALL_PUSHES || hfk_user_word(caller->stack) == caller->return_address;
}

static void on_return(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct hfk_record_return record = { .header = HFK_HEADER(HFK_RECORD_RETURN, record) };
	struct caller *caller = event->overflow_handler_context;
	unsigned long irq_flags;
	unsigned int sessions;

	if (!caller || !caller->armed)
		return;
	caller->armed = false;
	if (caller->exec_id != current->self_exec_id)
		return;
	record.serial = caller->serial;
	/* The handler of an exception may lead here too, but has then used the stack. */
	if (user_stack_pointer(regs) != caller->stack + HFK_CALL_PUSHES || !has_frame(caller))
		record.flags |= HFK_RETURN_OTHER_STACK;
	if ((int)regs_return_value(regs))
		record.flags |= HFK_RETURN_NONZERO;
	if (caller->result_address)
		record.address = hfk_user_word(caller->result_address);
	local_irq_save(irq_flags);
	sessions = hfk_listeners(HFK_SOURCE_CALLS) & BIT(caller->session_number);
	if (sessions)
		hfk_emit(sessions, &record.header);
	local_irq_restore(irq_flags);
}

/* Returns a disabled execute breakpoint on the current thread, or an ERR_PTR. May sleep. */
static struct perf_event *create_return_breakpoint(unsigned long address, struct caller *caller)
{
	struct perf_event_attr attributes;

	hw_breakpoint_init(&attributes);
	attributes.bp_addr = address;
	attributes.bp_len = HFK_BREAKPOINT_LENGTH;
	attributes.bp_type = HW_BREAKPOINT_X;
	attributes.disabled = 1;
	attributes.exclude_kernel = 1;
	return register_user_hw_breakpoint(&attributes, on_return, caller, current) ?:
		       ERR_PTR(-EOPNOTSUPP);
}

/*
 * The machine's first per-thread perf event waits for RCU, so the reader makes an idle one, and no
 * program waits. Every context switch then costs more, so this is put off until there is a probe.
 */
void hfk_returns_prepare(void)
{
	mutex_lock(&idle_breakpoint_lock);
	if (IS_ERR_OR_NULL(idle_breakpoint))
		idle_breakpoint = create_return_breakpoint(PAGE_SIZE, NULL);
	mutex_unlock(&idle_breakpoint_lock);
}

/* No session is left that could place a probe. */
void hfk_returns_release(void)
{
	if (!IS_ERR_OR_NULL(idle_breakpoint))
		unregister_hw_breakpoint(idle_breakpoint);
	idle_breakpoint = NULL;
}

/* clang-format off */
/* Every call comes here, so it takes no lock that CPUs would share. */
static struct caller *find_caller(unsigned int session_number)
{
	struct caller *caller;

	rcu_read_lock();
	hash_for_each_possible_rcu(callers, caller, link, (unsigned long)current)
		if (caller->task == current && caller->session_number == session_number)
			break;
	rcu_read_unlock();
	return caller;
}

/* clang-format on */

static struct caller *new_caller(unsigned int session_number)
{
	int count = atomic_inc_return(&caller_counts[session_number]);
	struct caller *caller = NULL;

	if (!(count % CALLERS_A_SWEEP))
		hfk_returns_forget(session_number, false);
	if (count <= HFK_MAX_CALLERS)
		caller = kzalloc(sizeof(*caller), GFP_KERNEL);
	if (!caller) {
		atomic_dec(&caller_counts[session_number]);
		return NULL;
	}
	caller->task = get_task_struct(current);
	caller->session_number = session_number;
	caller->second_end = jiffies;
	spin_lock(&callers_lock);
	hash_add_rcu(callers, &caller->link, (unsigned long)current);
	spin_unlock(&callers_lock);
	return caller;
}

bool hfk_caller_is_too_busy(unsigned int session_number)
{
	const struct caller *caller = find_caller(session_number);

	return caller && caller->too_busy_exec_id == current->self_exec_id + 1;
}

enum hfk_rate hfk_caller_count(unsigned int session_number)
{
	struct caller *caller = find_caller(session_number) ?: new_caller(session_number);
	unsigned int limit = READ_ONCE(call_rate_limit);

	if (!caller)
		return HFK_RATE_WITHIN;
	if (caller->too_busy_exec_id == current->self_exec_id + 1)
		return HFK_RATE_PAST;
	if (time_after_eq(jiffies, caller->second_end)) {
		caller->second_end = jiffies + HZ;
		caller->calls_this_second = 0;
	}
	if (!limit || ++caller->calls_this_second <= limit)
		return HFK_RATE_WITHIN;
	caller->too_busy_exec_id = current->self_exec_id + 1;
	return HFK_RATE_JUST_PAST;
}

/* An exception or a longjmp leaves a call without a return, and then its frame is reused. */
bool hfk_is_nested_call(unsigned int session_number, u32 probe, struct pt_regs *regs)
{
	const struct caller *caller = find_caller(session_number);
	unsigned long stack = user_stack_pointer(regs);

	if (!caller || !caller->armed || caller->exec_id != current->self_exec_id ||
	    stack > caller->stack)
		return false;
	/* A tail call takes the place of its caller. */
	if (stack == caller->stack)
		return probe != caller->probe &&
		       hfk_user_return_address(regs) == caller->return_address;
	return has_frame(caller);
}

static void drop_breakpoint(struct caller *caller)
{
	if (caller->breakpoint)
		unregister_hw_breakpoint(caller->breakpoint);
	caller->breakpoint = NULL;
	caller->armed = false;
}

static int arm(struct caller *caller, unsigned long address)
{
	struct perf_event_attr attributes;
	struct perf_event *breakpoint;
	int err = 0;

	if (caller->exec_id != current->self_exec_id)
		drop_breakpoint(caller);
	caller->exec_id = current->self_exec_id;
	if (!caller->breakpoint) {
		breakpoint = create_return_breakpoint(address, caller);
		if (IS_ERR(breakpoint))
			return PTR_ERR(breakpoint);
		caller->breakpoint = breakpoint;
	} else if (address != caller->return_address) {
		attributes = caller->breakpoint->attr;
		attributes.bp_addr = address;
		err = modify_user_hw_breakpoint(caller->breakpoint, &attributes);
	}
	/* Newer kernels flag a breakpoint as stopped when it fires, and enabling keeps the flag. */
	caller->breakpoint->hw.state = 0;
	/* A breakpoint that is still armed keeps its one allowed hit, and gets no second. */
	return err ?: perf_event_refresh(caller->breakpoint, !caller->armed);
}

void hfk_await_return(unsigned int session_number, struct hfk_record_call *record,
		      struct pt_regs *regs, bool allocates)
{
	struct caller *caller = find_caller(session_number) ?: new_caller(session_number);
	unsigned long address = hfk_user_return_address(regs);

	if (!caller || !address || address >= TASK_SIZE || arm(caller, address)) {
		if (caller)
			drop_breakpoint(caller);
		record->flags |= HFK_CALL_UNTIMED;
		return;
	}
	caller->armed = true;
	caller->probe = record->probe;
	caller->stack = user_stack_pointer(regs);
	caller->return_address = address;
	caller->result_address = allocates ? hfk_user_argument(regs, 0) : 0;
	record->serial = ++caller->serial;
}

/* clang-format off */
void hfk_returns_forget(unsigned int session_number, bool all)
{
	struct hlist_node *next;
	struct caller *caller;
	HLIST_HEAD(gone);
	int bucket;

	if (!atomic_read(&caller_counts[session_number]))
		return;
	spin_lock(&callers_lock);
	hash_for_each_safe(callers, bucket, next, caller, link) {
		if (caller->session_number == session_number &&
		    (all || READ_ONCE(caller->task->flags) & PF_EXITING)) {
			hash_del_rcu(&caller->link);
			hlist_add_head(&caller->gone, &gone);
		}
	}
	spin_unlock(&callers_lock);
	hlist_for_each_entry_safe(caller, next, &gone, gone) {
		drop_breakpoint(caller);
		put_task_struct(caller->task);
		kfree_rcu(caller, rcu);
		atomic_dec(&caller_counts[session_number]);
		cond_resched();
	}
}

/* clang-format on */
