/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The stubs. Each hands its arguments to hfk_dispatch(), and may then jump to the real function.
 * That must be a jump, since dlsym() looks at who called it.
 */
#include "stub.h"

	.text
	.type	enter, %function
	.globl	hfk_jump_to_real, hfk_stub_code
	.hidden	hfk_jump_to_real, hfk_stub_code
	.type	hfk_jump_to_real, %function
#if defined(__x86_64__)
	.macro	stub_code data
	endbr64
	lea	\data(%rip), %r11
	.byte	0xe9 /* jmp, always in its long form */
	.long	enter - . - 4
	.endm

hfk_jump_to_real:
	.cfi_startproc
	mov	72(%rsp), %r11
	jmp	*(%r11)
	.cfi_endproc

enter:
	.cfi_startproc
	sub	$72, %rsp
	.cfi_adjust_cfa_offset 72
	mov	%rdi, 0(%rsp)
	mov	%rsi, 8(%rsp)
	mov	%rdx, 16(%rsp)
	mov	%rcx, 24(%rsp)
	mov	%r8, 32(%rsp)
	mov	%r9, 40(%rsp)
	mov	72(%rsp), %rax
	mov	%rax, 48(%rsp)
	lea	80(%rsp), %rax
	mov	%rax, 56(%rsp)
	mov	%r11, %rdi
	mov	%rsp, %rsi
	call	hfk_dispatch
	mov	%rax, %r11
	mov	%rdx, %rax
	mov	0(%rsp), %rdi
	mov	8(%rsp), %rsi
	mov	16(%rsp), %rdx
	mov	24(%rsp), %rcx
	mov	32(%rsp), %r8
	mov	40(%rsp), %r9
	add	$72, %rsp
	.cfi_adjust_cfa_offset -72
	test	%r11, %r11
	jz	1f
	jmp	*%r11
1:	ret
	.cfi_endproc
#elif defined(__aarch64__)
	.macro	stub_code data
	hint	34 /* bti c */
	adrp	x16, \data
	add	x16, x16, :lo12:\data
	b	enter
	.endm

	/* The loader expects the address of a lazy import's slot in x16. */
hfk_jump_to_real:
	.cfi_startproc
	ldr	x16, [sp, 48]
	ldp	x17, x16, [x16]
	br	x17
	.cfi_endproc

enter:
	.cfi_startproc
	stp	x29, x30, [sp, -96]!
	.cfi_def_cfa_offset 96
	.cfi_offset x29, -96
	.cfi_offset x30, -88
	mov	x29, sp
	stp	x0, x1, [sp, 16]
	stp	x2, x3, [sp, 32]
	stp	x4, x5, [sp, 48]
	stp	x6, x7, [sp, 64]
	add	x9, sp, 96
	stp	x30, x9, [sp, 80]
	mov	x0, x16
	add	x1, sp, 16
	bl	hfk_dispatch
	mov	x16, x0
	mov	x9, x1
	ldp	x0, x1, [sp, 16]
	ldp	x2, x3, [sp, 32]
	ldp	x4, x5, [sp, 48]
	ldp	x6, x7, [sp, 64]
	ldp	x29, x30, [sp], 96
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
	cbz	x16, 1f
	br	x16
1:	mov	x0, x9
	ret
	.cfi_endproc
#else
#error "libhfk-preload.so has stubs only for x86-64 and arm64"
#endif
	.size	enter, . - enter

	.cfi_startproc
	.set	offset, 0
	.irp	name, dlsym, dladdr, dladdr1, prctl, syscall
	.globl	\name
	.type	\name, %function
\name:
	stub_code hfk_exports+offset
	.size	\name, . - \name
	.set	offset, offset + HFK_STUB_SIZE
	.endr

	.balign	HFK_STUB_CODE_SIZE
hfk_stub_code:
	.set	offset, 0
	.rept	HFK_MAX_STUBS
	stub_code hfk_stubs+offset
	.set	offset, offset + HFK_STUB_SIZE
	.endr
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
