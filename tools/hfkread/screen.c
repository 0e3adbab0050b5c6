// SPDX-License-Identifier: GPL-2.0
/* libhfk writes the lines, with names already escaped. This file only places them on the screen. */
#include "screen.h"

#ifdef HFK_HAVE_NCURSES
#include <curses.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define ESCAPE 27
#define ESCAPE_DELAY_MS 50
#define FIRST_ROW 3

enum page {
	PROCESSES,
	STALLS,
	BLIND_SPOTS,
};

struct screen {
	struct watching *watching;
	enum page page;
	enum hfk_order order;
	bool is_paused;
	char *summary; /* this and the next are as of the latest sample */
	char *blind_spots;
	char *stalls; /* of the chosen process, on that page */
	pid_t pids[HFK_MAX_PROCESSES];
	int count;
	pid_t chosen; /* 0 for the first, whichever that is */
	int row; /* of the chosen one */
	int scrolled; /* lines of the page */
};

static FILE *rewrite(char **text, size_t *size)
{
	free(*text);
	*text = NULL;
	return open_memstream(text, size);
}

static int render(const struct screen *screen, enum hfk_monitor_view view, char **text)
{
	size_t size;
	FILE *out = rewrite(text, &size);

	return !out || hfk_monitor_print(screen->watching->monitor, view, out) | fclose(out);
}

static int render_stalls(struct screen *screen)
{
	size_t size;
	FILE *out = rewrite(&screen->stalls, &size);

	return !out || hfk_monitor_print_stalls(screen->watching->monitor, screen->chosen, out) |
			       fclose(out);
}

static int sample(struct screen *screen)
{
	return hfk_monitor_sample(screen->watching->monitor) ||
	       render(screen, HFK_VIEW_SUMMARY, &screen->summary) ||
	       render(screen, HFK_VIEW_BLIND_SPOTS, &screen->blind_spots) ||
	       (screen->page == STALLS && render_stalls(screen));
}

static const char *next_line(const char *text)
{
	text = strchrnul(text, '\n');
	return text + !!*text;
}

static int count_lines(const char *text)
{
	int count = 0;

	for (; *text; text = next_line(text))
		count++;
	return count;
}

/* Draw from the top down, so that a line that wraps is overwritten by the next. */
static void draw_line(int y, const char *text, attr_t look)
{
	move(y, 0);
	clrtobot();
	addnstr(text, (int)strcspn(text, "\n"));
	mvchgat(y, 0, -1, look, 0, NULL);
}

/* Scrolls no further than to fill the screen. @highlighted is a line of @text, or -1. */
static void draw_lines(struct screen *screen, int y, const char *text, int highlighted)
{
	int room = LINES - 1 - y, most = count_lines(text) - room, i;

	if (highlighted >= screen->scrolled + room)
		screen->scrolled = highlighted - room + 1;
	if (highlighted >= 0 && highlighted < screen->scrolled)
		screen->scrolled = highlighted;
	if (screen->scrolled > most)
		screen->scrolled = most;
	if (screen->scrolled < 0)
		screen->scrolled = 0;
	for (i = 0; *text && y < LINES - 1; i++, text = next_line(text))
		if (i >= screen->scrolled)
			draw_line(y++, text, i == highlighted ? A_REVERSE : A_NORMAL);
	draw_line(y, "", A_NORMAL);
}

static int draw_processes(struct screen *screen)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return -1;
	screen->count = hfk_monitor_print_processes(screen->watching->monitor, screen->order,
						    screen->pids, out);
	if (fclose(out) || screen->count < 0) {
		free(text);
		return -1;
	}
	screen->row = screen->count ? screen->count - 1 : 0;
	while (screen->row && screen->pids[screen->row] != screen->chosen)
		screen->row--;
	draw_line(FIRST_ROW, text, A_BOLD);
	draw_lines(screen, FIRST_ROW + 1, next_line(text), screen->row);
	free(text);
	return 0;
}

static int draw(struct screen *screen)
{
	const char *spot = screen->blind_spots;
	char status[160];
	int spots = 0;

	for (; *spot; spot = next_line(spot))
		spots += *spot != ' ';
	snprintf(status, sizeof(status), "%sSorted by %s. %d blind spot%s.",
		 screen->is_paused	     ? "Paused; recording goes on. " :
		 screen->watching->has_ended ? "The capture has ended. " :
					       "",
		 order_names[screen->order], spots, spots == 1 ? "" : "s");
	draw_line(0, screen->summary, A_BOLD);
	draw_line(1, next_line(screen->summary), A_BOLD);
	draw_line(2, status, A_NORMAL);
	if (screen->page != PROCESSES)
		draw_lines(screen, FIRST_ROW + 1,
			   screen->page == STALLS ? screen->stalls : screen->blind_spots, -1);
	else if (draw_processes(screen))
		return -1;
	draw_line(
		LINES - 1,
		screen->page == PROCESSES ?
			"Arrows choose   Enter stalls   s sort   Space pause   b blind spots   q quit" :
			"Arrows scroll   Enter back   Space pause   q quit",
		A_REVERSE);
	refresh();
	return 0;
}

static void move_by(struct screen *screen, int lines)
{
	if (screen->page != PROCESSES) {
		screen->scrolled += lines;
	} else if (screen->count) {
		screen->row += lines;
		if (screen->row < 0 || screen->row >= screen->count)
			screen->row = lines < 0 ? 0 : screen->count - 1;
		screen->chosen = screen->pids[screen->row];
	}
}

static int turn_to(struct screen *screen, enum page page)
{
	if (page == STALLS && !screen->count)
		return 0;
	screen->page = page;
	screen->scrolled = 0;
	if (page != STALLS)
		return 0;
	screen->chosen = screen->pids[screen->row];
	return render_stalls(screen);
}

static int obey(struct screen *screen, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		move_by(screen, -1);
		break;
	case KEY_DOWN:
	case 'j':
		move_by(screen, 1);
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
		move_by(screen, key == KEY_PPAGE ? -LINES / 2 : LINES / 2);
		break;
	case '\n':
	case KEY_ENTER:
		return turn_to(screen, screen->page == PROCESSES ? STALLS : PROCESSES);
	case 'b':
		return turn_to(screen, screen->page == BLIND_SPOTS ? PROCESSES : BLIND_SPOTS);
	case ESCAPE:
		return turn_to(screen, PROCESSES);
	case 's':
		screen->order = order_names[screen->order + 1] ? screen->order + 1 : 0;
		screen->chosen = screen->page == STALLS ? screen->chosen : 0;
		break;
	case ' ':
	case 'p':
		screen->is_paused = !screen->is_paused;
		break;
	case 'q':
		screen->watching->must_stop = true;
		break;
	default:
		break;
	}
	return 0;
}

static const char no_memory[] = "out of memory; free some, or raise this process's limit";

/* NULL, or the failure to tell of once the screen is gone. */
static const char *follow(struct screen *screen)
{
	struct watching *watching = screen->watching;
	bool shows_end = false;
	uint64_t since = 0;
	int key;

	if (sample(screen) || draw(screen))
		return no_memory;
	while (!watching->must_stop) {
		if (keep_watching(watching, fileno(stdin), -1))
			return hfk_last_error();
		/* A change of size comes as a key too. */
		while (!watching->must_stop && (key = getch()) != ERR)
			if (obey(screen, key) || draw(screen))
				return no_memory;
		if (screen->is_paused || shows_end ||
		    (!watching->has_ended && !interval_is_over(watching, &since)))
			continue;
		shows_end = watching->has_ended;
		if (sample(screen) || draw(screen))
			return no_memory;
	}
	return NULL;
}

int show_screen(struct watching *watching)
{
	struct screen screen = { .watching = watching, .order = watching->options->live.order };
	SCREEN *terminal;
	const char *failure;

	setlocale(LC_CTYPE, "");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal || !tigetstr("cup")) {
		if (terminal)
			endwin();
		notify("TERM names no terminal that can show a screen, so these are plain lines");
		return -1;
	}
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	watching->is_paced = true;
	failure = follow(&screen);
	endwin();
	delscreen(terminal);
	free(screen.summary);
	free(screen.blind_spots);
	free(screen.stalls);
	return failure ? fail("%s", failure) : STATUS_OK;
}
#else
int show_screen(struct watching *watching)
{
	(void)watching;
	notify("this hfkread was built without ncurses, so these are plain lines");
	return -1;
}
#endif
