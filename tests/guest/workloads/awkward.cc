// SPDX-License-Identifier: GPL-2.0
// Leaves a traced function in each way that a changed return address would break.
// Prints how many calls returned, and how many did not.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <execinfo.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>

static int returned, left;

extern "C" __attribute__((noipa)) int traced(int (*inside)())
{
	return inside() + 1;
}

static void check(bool condition)
{
	if (!condition)
		abort();
}

static void call(int (*inside)())
{
	check(traced(inside) == 1);
	returned++;
}

static int nothing()
{
	return 0;
}

static int count_frames()
{
	void *frames[32];

	return backtrace(frames, 32);
}

static void throw_through()
{
	for (int i = 0; i < 3; i++) {
		try {
			call([]() -> int { throw std::runtime_error("through"); });
		} catch (const std::runtime_error &) {
			left++;
		}
	}
}

static void jump_through()
{
	static jmp_buf back;

	if (!setjmp(back))
		call([]() -> int { longjmp(back, 1); });
	left++;
}

static void switch_stacks()
{
	static ucontext_t home, away;
	static char stack[1 << 16];

	getcontext(&away);
	away.uc_stack = { stack, 0, sizeof(stack) };
	away.uc_link = &home;
	makecontext(&away, [] { call([] { return swapcontext(&away, &home); }); }, 0);
	// The coroutine's call is cut off by the one on this stack, and returns after it.
	swapcontext(&home, &away);
	check(traced(nothing) == 1);
	swapcontext(&home, &away);
	left++;
}

// Both return from the call, but only the parent was seen to enter it.
static void fork_inside()
{
	static pid_t child;
	int status;

	call([] { return (child = fork()) < 0 ? -1 : 0; });
	if (!child)
		_exit(0);
	check(waitpid(child, &status, 0) == child && !status);
}

int main()
{
	int frames = count_frames();

	check(traced(count_frames) - 1 > frames);
	returned++;
	call([] { return traced(nothing) - 1; });
	throw_through();
	call(nothing);
	jump_through();
	call(nothing);
	switch_stacks();
	fork_inside();
	std::thread([] { call(nothing); }).join();
	printf("{\"returned\": %d, \"left\": %d}\n", returned, left + 1);
	call([]() -> int { exit(0); });
}
