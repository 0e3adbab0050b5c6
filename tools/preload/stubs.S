/* SPDX-License-Identifier: LGPL-2.1 */
/*
 * The stubs. Each hands its arguments to hfk_dispatch(), and may then jump to the real function.
 * That must be a jump, since dlsym() looks at who called it.
 */
#include "stub.h"

	.text
	.type	enter, %function
#if defined(__x86_64__)
	.macro	stub_code
	endbr64
	lea	2f(%rip), %r11
	jmp	enter
	.endm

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
	.macro	stub_code
	hint	34 /* bti c */
	adrp	x16, 2f
	add	x16, x16, :lo12:2f
	b	enter
	.endm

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

	/* Its code, and its struct hfk_stub. */
	.macro	stub name_address
1:	.cfi_startproc
	stub_code
	.cfi_endproc
	.pushsection .data
2:	.quad	\name_address, 1b
	.zero	HFK_STUB_SIZE - 16
	.popsection
	.endm

	.macro	export name
	.pushsection .rodata
3:	.asciz	"\name"
	.popsection
	.globl	\name
	.type	\name, %function
\name:
	stub	3b
	.size	\name, . - \name
	.endm

	/* A name that no runtime has does no harm: dlsym() does not find it. */
	.macro	variants name, suffixes:vararg
	export	\name
	.irp	suffix, \suffixes
	export	\name\suffix
	.endr
	.endm

	.macro	label name
	.pushsection .data
	.balign	8
	.globl	\name
	.hidden	\name
\name:
	.popsection
	.endm

#define CUDA(name) variants name, _ptds, _ptsz, _v2, _v2_ptds, _v2_ptsz
#define HIP(name) variants name, _spt
#define GL(name) variants name, ARB, EXT, KHR, OES
#define PLAIN(name) export name

	label	hfk_exported_stubs
#include "traced_names.h"
	variants cuGetProcAddress, _v2
	variants glXGetProcAddress, ARB
	export	eglGetProcAddress
	export	roctxRangePushA
	export	roctxRangePop
	export	dlsym
	export	dlclose
	export	prctl
	export	syscall

	label	hfk_spare_stubs
	.rept	HFK_SPARE_STUBS
	stub	0
	.endr

	.section .note.GNU-stack, "", %progbits
