/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The GUP and HMM functions, by which drivers reach user memory, and their arguments.
 *
 * A file that probes them defines begin(), which takes an entry handler's parameters and a
 * struct hfk_pin, and then has HFK_DEFINE_PIN_HANDLERS() make an entry handler for each function.
 */
#ifndef HFK_MM_PIN_H
#define HFK_MM_PIN_H

#include <linux/hmm.h>
#include <linux/mmu_notifier.h>

#include "compat/compat.h"
#include "probe/attach.h"
#include "probe/helpers.h"
#include "shared/mm_functions.h"
#include "uapi/hfk_records.h"

/* What one call asks for. */
struct hfk_pin {
	struct mm_struct *mm; /* NULL if a kernel thread asks for its own memory */
	unsigned long address;
	unsigned long length;
	enum hfk_via via;
	bool has_mmap_lock; /* false where the caller may or may not hold it */
};

static __always_inline struct hfk_pin hfk_pin_of_gup(struct pt_regs *regs, unsigned int mm_arg,
						     unsigned int start_arg, unsigned int pages_arg)
{
	/* One of the functions takes an int, and the upper half of its register is undefined. */
	unsigned long pages = (u32)hfk_argument(regs, pages_arg);

	return (struct hfk_pin){
		.mm = mm_arg ? (struct mm_struct *)hfk_argument(regs, mm_arg) : current->mm,
		.address = hfk_argument(regs, start_arg),
		.length = pages << PAGE_SHIFT,
		.via = HFK_VIA_PIN,
	};
}

static __always_inline struct hfk_pin hfk_pin_of_hmm(struct pt_regs *regs, bool has_mmap_lock)
{
	const struct hmm_range *range = (void *)hfk_argument(regs, HFK_HMM_RANGE_ARG);

	return (struct hfk_pin){
		.mm = range->notifier->mm,
		.address = range->start,
		.length = range->end - range->start,
		.via = HFK_VIA_HMM,
		.has_mmap_lock = has_mmap_lock,
	};
}

/* Whether it took the mmap lock, which is needed only to name the buffer. */
static inline bool hfk_pin_trylock(const struct hfk_pin *pin, struct pt_regs *regs)
{
	return !pin->has_mmap_lock && !hfk_interrupts_were_off(regs) && mmap_read_trylock(pin->mm);
}

/* clang-format off */

#define HFK_PIN_HANDLER(name, pin)							\
	static __maybe_unused int name(struct kretprobe_instance *instance,		\
				       struct pt_regs *regs)				\
	{										\
		return begin(instance, regs, pin);					\
	}
#define HFK_GUP_HANDLER(function, ...) \
	HFK_PIN_HANDLER(on_##function, hfk_pin_of_gup(regs, __VA_ARGS__))
#define HFK_DEFINE_PIN_HANDLERS()					\
	HFK_FOR_EACH_GUP_FUNCTION(HFK_GUP_HANDLER)			\
	HFK_PIN_HANDLER(on_hmm, hfk_pin_of_hmm(regs, true))		\
	HFK_PIN_HANDLER(on_unlocked_hmm, hfk_pin_of_hmm(regs, false))

/* A row is X("function", entry handler). */
#ifdef HFK_HAVE_HMM_UNLOCKED
#define HFK_UNLOCKED_HMM_PROBE(X) X(HFK_UNLOCKED_HMM_FUNCTION, on_unlocked_hmm)
#else
#define HFK_UNLOCKED_HMM_PROBE(X)
#endif
#define HFK_HMM_PROBES(X) \
	HFK_IF_BUILT(CONFIG_HMM_MIRROR, X(HFK_HMM_FUNCTION, on_hmm) HFK_UNLOCKED_HMM_PROBE(X))

/* clang-format on */

#endif
