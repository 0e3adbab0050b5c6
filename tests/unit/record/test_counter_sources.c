// SPDX-License-Identifier: GPL-2.0
/* Each source of counters, on a made-up /proc and /sys. None opens a perf event here. */
#include <dlfcn.h>
#include <ftw.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "record/counters/pmu_names.h"
#include "record/counters/poller.h"
#include "views/counters.h"

#include "support/scene.h"

#define INTERVAL_NS (10 * NS_PER_MS)

static char root[64];
static struct hfk_counted_host host;
static struct hfk_poller *poller;
static struct hfk_counter_sums sums;

static int set_up(void **state)
{
	strcpy(root, "/tmp/hfk-counters.XXXXXX");
	host = (struct hfk_counted_host){ .root = mkdtemp(root) };
	return !host.root || scene_setup(state);
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static void end_sampling(void)
{
	hfk_poller_free(poller);
	poller = NULL;
	hfk_counter_sums_release(&sums);
	hfk_capture_release(&scene.capture);
}

static int tear_down(void **state)
{
	end_sampling();
	return nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS) || scene_teardown(state);
}

static struct hfk_path_text make_way_for(const char *name)
{
	struct hfk_path_text path = hfk_path_text("%s/%s", root, name);
	char *slash = path.s;

	while ((slash = strchr(slash + 1, '/'))) {
		*slash = '\0';
		mkdir(path.s, 0700);
		*slash = '/';
	}
	return path;
}

static void put(const char *name, const char *text)
{
	FILE *file = fopen(make_way_for(name).s, "w");

	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_false(fclose(file));
}

static void begin(const char *sources)
{
	struct hfk_counter_list list;

	end_sampling();
	assert_false(hfk_parse_counter_list(sources, &list));
	poller = hfk_poller_new(&list, INTERVAL_NS, &host, &scene.capture);
	assert_non_null(poller);
}

static void collect(u64 time)
{
	struct hfk_event event;
	int result;

	while ((result = hfk_poller_next(poller, time, &event)) > 0) {
		assert_true(event.counter.begin <= event.counter.end && event.counter.end < time);
		assert_false(hfk_counter_sums_add(&sums, &event.counter, NULL));
	}
	assert_int_equal(result, 0);
}

static void sample(void)
{
	hfk_poller_stop(poller);
	collect(UINT64_MAX);
}

static const struct hfk_counter_sum *find(const char *name, const char *of)
{
	size_t i;

	for (i = 0; i < sums.count; i++)
		if (!strcmp(sums.items[i]->all.name->text, name) &&
		    !strcmp(hfk_counter_of(&sums.items[i]->all) ?: "", of))
			return sums.items[i];
	return NULL;
}

static const struct hfk_counter_sum *get(const char *name, const char *of, u8 kind, u8 unit)
{
	const struct hfk_counter_sum *sum = find(name, of);

	if (!sum || sum->all.kind != kind || sum->all.unit != unit) {
		fail_msg("no %s of '%s' in %s", name, of, hfk_unit_name(unit));
		abort();
	}
	return sum;
}

#define assert_rose(name, of, by, unit) \
	assert_int_equal(get(name, of, HFK_COUNTER_INCREASE, HFK_UNIT_##unit)->all.value, by)
#define assert_peak(name, of, peak, unit) \
	assert_int_equal(get(name, of, HFK_COUNTER_LEVEL, HFK_UNIT_##unit)->most, peak)
#define assert_absent(name, why) \
	assert_true(contains(hfk_capture_fact(&scene.capture, HFK_FACT_UNCOUNTED name) ?: "", why))

static void test_vmstat(void **state)
{
	struct hfk_long_text filler = { "" };
	char text[2 * sizeof(filler)];

	/* The real file takes more than one read. */
	while (strlen(filler.s) < 4100)
		hfk_append(&filler, "pswpin_other 1\n");
	snprintf(text, sizeof(text), "nr_dirty 70\n%spswpin 100\npswp 5\npswpout 3", filler.s);
	put("proc/vmstat", text);
	begin("vmstat");
	put("proc/vmstat", "nr_dirty 20\npswpin 612\npswpout 3");
	sample();
	assert_rose("vmstat.pswpin", "", 512, COUNT);
	assert_rose("vmstat.pswpout", "", 0, COUNT);
	assert_peak("vmstat.nr_dirty", "", 70, COUNT);
	assert_int_equal(find("vmstat.nr_dirty", "")->least, 20);
	assert_int_equal(sums.count, 3);
	assert_absent("vmstat.numa_hint_faults", "does not count it");
}

static void test_a_reset_or_a_bad_reading_is_no_increase(void **state)
{
	static const char *const readings[] = {
		"pswpin 1010", "pswpin 4", "pswpin x", "pswpin -3", "pswpin 99999999999999999999",
		"pswpin 9",
	};
	size_t i;

	put("proc/vmstat", "pswpin 1000");
	begin("vmstat");
	for (i = 0; i < ARRAY_SIZE(readings); i++) {
		put("proc/vmstat", readings[i]);
		sample();
	}
	assert_rose("vmstat.pswpin", "", 10 + 5, COUNT);
	assert_int_equal(sums.items[0]->samples, 2);
}

static void put_pressure(const char *name, int some, int full)
{
	put(name, hfk_path_text("some avg10=1.00 avg60=2.00 avg300=3.00 total=%d\n"
				"full avg10=0.00 avg60=0.00 avg300=0.00 total=%d",
				some, full)
			  .s);
}

static void test_pressure(void **state)
{
	put_pressure("proc/pressure/memory", 1000, 500);
	put_pressure("proc/pressure/cpu", 7, 0);
	begin("pressure");
	put_pressure("proc/pressure/memory", 4000, 700);
	sample();
	assert_rose("pressure.memory_some", "", 3 * NS_PER_MS, NS);
	assert_rose("pressure.memory_full", "", 200 * NS_PER_US, NS);
	assert_rose("pressure.cpu_some", "", 0, NS);
	assert_int_equal(sums.count, 3);
}

static void put_cgroup(int step)
{
	put("sys/fs/cgroup/a/b/cgroup.controllers", "io memory");
	put("sys/fs/cgroup/a/b/memory.current", step ? "8192" : "4096");
	put("sys/fs/cgroup/a/b/memory.stat",
	    hfk_path_text("anon 300\nanon_thp 9\npgscan %d\npgscan_direct 1", 40 * step).s);
	put("sys/fs/cgroup/a/b/memory.events", hfk_path_text("high %d\nmax 2", 3 * step).s);
	put("sys/fs/cgroup/a/b/io.stat",
	    hfk_path_text("8:0 rbytes=%d wbytes=1 rios=2 wios=3 dbytes=0 dios=0\n"
			  "253:0 rbytes=0 wbytes=0 rios=0 wios=%d",
			  4096 * step, 6 * step)
		    .s);
	put_pressure("sys/fs/cgroup/a/b/memory.pressure", 11 * step, 0);
}

static void test_cgroup(void **state)
{
	const struct {
		const char *list, *watched;
		pid_t pid;
	} ways[] = {
		{ "cgroup:a/b", "/other", 0 },
		{ "cgroup", "/sys/fs/cgroup/a/b", 0 },
		{ "cgroup", "", 77 },
	};
	size_t i;

	put("proc/77/cgroup", "1:name=x:/old\n0::/a/b");
	for (i = 0; i < ARRAY_SIZE(ways); i++) {
		snprintf(host.cgroup, sizeof(host.cgroup), "%s", ways[i].watched);
		host.pid = ways[i].pid;
		put_cgroup(0);
		begin(ways[i].list);
		put_cgroup(1);
		sample();
		assert_peak("cgroup.memory", "/a/b", 8192, BYTES);
		assert_peak("cgroup.anon", "/a/b", 300, BYTES);
		assert_rose("cgroup.pgscan", "/a/b", 40, COUNT);
		assert_rose("cgroup.over_high", "/a/b", 3, COUNT);
		assert_rose("cgroup.memory_some", "/a/b", 11000, NS);
		assert_rose("cgroup.read_bytes", "8:0 in /a/b", 4096, BYTES);
		assert_rose("cgroup.writes", "253:0 in /a/b", 6, COUNT);
		assert_null(find("cgroup.swap", "/a/b"));
		assert_absent("cgroup.swap of /a/b", "does not account");
	}
	put("sys/fs/cgroup/bare/cgroup.controllers", "");
	begin("cgroup:/bare,cgroup:/none");
	assert_absent("cgroup.memory of /bare", "no memory controller");
	assert_absent("cgroup.io of /bare", "no io controller");
	assert_absent("cgroup.pressure of /bare", "switched off");
	assert_absent("cgroup:/none", "no cgroup2 folder");
}

static void test_a_cgroups_first_transfers_count(void **state)
{
	put("sys/fs/cgroup/job/cgroup.controllers", "io");
	put("sys/fs/cgroup/job/io.stat", "8:0 rbytes=900");
	begin("cgroup:job");
	put("sys/fs/cgroup/job/io.stat", "8:16 rbytes=4096\n8:0 rbytes=1000");
	sample();
	sample();
	assert_rose("cgroup.read_bytes", "8:0 in /job", 100, BYTES);
	assert_rose("cgroup.read_bytes", "8:16 in /job", 4096, BYTES);
}

static void test_block(void **state)
{
	put("sys/block/sda/stat", "      0 0 0 0 0 0 0 0 0 0 0");
	put("sys/block/loop0/stat", "0 0 0 0 0 0 0 0 0 0 0");
	put("sys/block/loop0/size", "0");
	begin("block");
	put("sys/block/sda/stat", "      1        2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17");
	sample();
	assert_rose("block.reads", "sda", 1, COUNT);
	assert_rose("block.read_bytes", "sda", 1536, BYTES);
	assert_rose("block.read_time", "sda", 4 * NS_PER_MS, NS);
	assert_rose("block.writes", "sda", 5, COUNT);
	assert_rose("block.write_bytes", "sda", 3584, BYTES);
	assert_rose("block.write_time", "sda", 8 * NS_PER_MS, NS);
	assert_rose("block.busy_time", "sda", 10 * NS_PER_MS, NS);
	assert_int_equal(sums.count, 7);
}

static void test_net_and_rdma(void **state)
{
	put("sys/class/net/eth0/device/vendor", "0x15b3");
	put("sys/class/net/eth0/statistics/rx_bytes", "100");
	put("sys/class/net/veth1/statistics/rx_bytes", "100");
	put("sys/class/net/bond0/statistics/rx_bytes", "100");
	put("sys/class/infiniband/mlx5_0/ports/2/counters/port_xmit_data", "10");
	put("sys/class/infiniband/mlx5_0/ports/2/counters/port_xmit_wait", "N/A (no PMA)");
	put("sys/class/infiniband/mlx5_0/ports/2/hw_counters/out_of_buffer", "0");
	begin("net,net:bond*,rdma,rdma:efa0");
	put("sys/class/net/eth0/statistics/rx_bytes", "1600");
	put("sys/class/infiniband/mlx5_0/ports/2/counters/port_xmit_data", "1034");
	put("sys/class/infiniband/mlx5_0/ports/2/hw_counters/out_of_buffer", "5");
	sample();
	assert_rose("net.rx_bytes", "eth0", 1500, BYTES);
	assert_rose("net.rx_bytes", "bond0", 0, BYTES);
	assert_rose("rdma.port_xmit_bytes", "mlx5_0/2", 4096, BYTES);
	assert_rose("rdma.out_of_buffer", "mlx5_0/2", 5, COUNT);
	assert_int_equal(sums.count, 4);
	assert_absent("rdma:efa0", "no such port");
}

static void test_hwmon(void **state)
{
	put("sys/class/drm/card1/device/gpu_busy_percent", "93");
	put("sys/class/drm/card1/device/mem_info_vram_used", "17163091968");
	put("sys/class/drm/card1/device/hwmon/hwmon4/temp1_input", "61000");
	put("sys/class/drm/card1/device/hwmon/hwmon4/energy1_input", "5000");
	put("sys/class/drm/card1-DP-1/device/gpu_busy_percent", "1");
	begin("hwmon");
	put("sys/class/drm/card1/device/hwmon/hwmon4/energy1_input", "9000");
	sample();
	assert_peak("hwmon.busy", "card1", 93, PERCENT);
	assert_peak("hwmon.vram_used", "card1", 17163091968, BYTES);
	assert_peak("hwmon.temp1", "card1/hwmon4", 61000, MILLICELSIUS);
	assert_rose("hwmon.energy1", "card1/hwmon4", 4000, MICROJOULES);
	assert_int_equal(sums.count, 4);
}

static void hold(int pid, int fd, const char *target, int client, int busy_ns)
{
	struct hfk_path_text link = make_way_for(hfk_path_text("proc/%d/fd/%d", pid, fd).s);

	unlink(link.s);
	assert_false(symlink(target, link.s));
	put(hfk_path_text("proc/%d/comm", pid).s, "game");
	put(hfk_path_text("proc/%d/fdinfo/%d", pid, fd).s,
	    hfk_path_text(
		    "pos:\t0\ndrm-driver:\tgpu\ndrm-client-id:\t%d\ndrm-pdev:\t0000:03:00.0\n"
		    "drm-engine-gfx:\t%d ns\ndrm-engine-capacity-gfx:\t2\n"
		    "drm-total-vram:\t9 MiB\ndrm-resident-vram:\t3 MiB\ndrm-memory-gtt: \t8 KiB\n"
		    "drm-total-cycles-rcs:\t%d",
		    client, busy_ns, 2 * busy_ns)
		    .s);
}

static void test_drm(void **state)
{
	static const char client[] = "game 40, client 7 of gpu 0000:03:00.0";
	/* A driver may report less for a while, and must then catch up. */
	static const int busy_ns[] = { 1000, 1500, 1200, 1900 };
	size_t i;

	put("sys/class/drm/card0/dev", "226:0");
	for (i = 0; i < ARRAY_SIZE(busy_ns); i++) {
		hold(40, 5, "/dev/dri/renderD128", 7, busy_ns[i]);
		hold(40, 6, "/dev/dri/renderD128", 7, busy_ns[i]);
		hold(300, 5, "/dev/dri/renderD128", 7, busy_ns[i]);
		hold(300, 9, "/tmp/other", 8, busy_ns[i]);
		if (i)
			sample();
		else
			begin("drm");
	}
	assert_rose("drm.engine-gfx", client, 900, NS);
	assert_rose("drm.total-cycles-rcs", client, 1800, COUNT);
	assert_peak("drm.engine-capacity-gfx", client, 2, COUNT);
	assert_peak("drm.resident-vram", client, 3 << 20, BYTES);
	assert_peak("drm.memory-gtt", client, 8192, BYTES);
	assert_int_equal(sums.count, 5);
	hold(500, 3, "/dev/accel/accel0", 9, 0);
	for (i = 0; i < 1000 && sums.count == 5; i++, usleep(5000))
		sample();
	assert_peak("drm.memory-gtt", "game 500, client 9 of gpu 0000:03:00.0", 8192, BYTES);
}

static void test_a_bare_machine_has_everything_named_absent(void **state)
{
	void *real = dlopen("libnvidia-ml.so.1", RTLD_LAZY);

	if (real) {
		dlclose(real);
		print_message("# this machine has NVML\n");
		skip();
	}
	begin("all");
	sample();
	assert_int_equal(sums.count, 0);
	assert_string_equal(hfk_capture_fact(&scene.capture, HFK_FACT_COUNTERS), "");
	assert_absent("vmstat", "/proc/vmstat");
	assert_absent("pressure", "CONFIG_PSI");
	assert_absent("cgroup", "cgroup:PATH");
	assert_absent("block", "/sys/block");
	assert_absent("pmu:cycles", "no CPU");
	assert_absent("pmu:instructions", "no CPU");
	assert_absent("drm", "no DRM device");
	assert_absent("hwmon", "sensors");
	assert_absent("nvml", "cannot be loaded");
	assert_absent("net", "NIC");
	assert_absent("rdma", "port");
}

/* Once the stand-in is loaded, its name finds it. */
static void test_nvml(void **state)
{
	char *program = realpath("/proc/self/exe", NULL);
	void *library = dlopen(getenv("HFK_NVML_STAND_IN") ?:
				       hfk_path_text("%s/libnvidia-ml.so.1", dirname(program)).s,
			       RTLD_NOW);
	const int *users = library ? dlsym(library, "stand_in_users") : NULL;

	free(program);
	begin("nvml");
	sample();
	assert_peak("nvml.busy", "gpu0", 87, PERCENT);
	assert_peak("nvml.memory_busy", "gpu0", 31, PERCENT);
	assert_peak("nvml.memory_used", "gpu0", UINT64_C(50) << 30, BYTES);
	assert_peak("nvml.memory_used", "gpu1", UINT64_C(7) << 30, BYTES);
	assert_peak("nvml.power", "gpu1", 350500000, MICROWATTS);
	assert_null(find("nvml.busy", "gpu1"));
	assert_absent("nvml.busy of gpu1", "Not Supported");
	setenv("STAND_IN_HAS_NO_DRIVER", "1", 1);
	begin("nvml");
	assert_absent("nvml", "Driver Not Loaded");
	assert_true(users && !*users);
}

#define PMU "sys/bus/event_source/devices/imc/"

static void test_names_of_perf_events(void **state)
{
	static const char *const unknown[] = { "r", "r1g", "bogus", "imc/none", "imc/asks", "x/y" };
	struct hfk_pmu_event event;
	size_t i;

	put("sys/devices/system/cpu/online", "0-3,8");
	put(PMU "type", "17");
	put(PMU "cpumask", "0,8");
	put(PMU "format/event", "config:0-7,32-35");
	put(PMU "format/edge", "config:18");
	put(PMU "format/core", "config1:4-11");
	put(PMU "events/reads", "event=0x1c4,edge,core=3,config2=0x9");
	put(PMU "events/asks", "event=1,core=?");
	assert_false(hfk_find_pmu_event(root, "imc/reads/", &event));
	assert_int_equal(event.attributes.type, 17);
	assert_int_equal(event.attributes.config, 0x1000400c4);
	assert_int_equal(event.attributes.config1, 0x30);
	assert_int_equal(event.attributes.config2, 9);
	assert_string_equal(event.cpus, "0,8");
	/* As "perf stat -vv" prints them. */
	assert_false(hfk_find_pmu_event(root, "dtlb-store-misses", &event));
	assert_int_equal(event.attributes.type, 3);
	assert_int_equal(event.attributes.config, 0x10103);
	assert_string_equal(event.cpus, "0-3,8");
	assert_false(hfk_find_pmu_event(root, "r1a8", &event));
	assert_int_equal(event.attributes.type, 4);
	assert_int_equal(event.attributes.config, 0x1a8);
	for (i = 0; i < ARRAY_SIZE(unknown); i++)
		assert_int_equal(hfk_find_pmu_event(root, unknown[i], &event), -1);
}

static void test_lists(void **state)
{
	static const char *const wrong[] = { "", "vmstat,", "vmstat:x", "pmu:", "all:x", "gpu" };
	struct hfk_long_text many = { "net" };
	struct hfk_counter_list list;
	size_t i;

	assert_false(hfk_parse_counter_list("vmstat,all,pmu:cycles,cgroup:/a:b", &list));
	assert_int_equal(list.count, 12);
	assert_string_equal(list.items[11].argument, "/a:b");
	for (i = 0; i < ARRAY_SIZE(wrong); i++) {
		assert_int_equal(hfk_parse_counter_list(wrong[i], &list), -1);
		assert_true(
			contains(hfk_last_error(), "choose among vmstat, pressure, cgroup[:PATH]"));
	}
	for (i = 0; i < HFK_MAX_COUNTER_SOURCES; i++)
		hfk_append(&many, ",net:eth%zu", i);
	assert_int_equal(hfk_parse_counter_list(many.s, &list), -1);
	assert_true(contains(hfk_last_error(), "at most 32"));
}

static void test_a_round_is_bounded(void **state)
{
	int i;

	for (i = 0; i < 150; i++)
		put(hfk_path_text("sys/block/d%d/stat", i).s, "1 2 3 4 5 6 7 8 9 10");
	begin("block");
	sample();
	assert_int_equal(sums.count, HFK_MAX_ROUND);
	assert_absent("the rest", "1,024");
}

static void test_the_thread_keeps_to_its_interval(void **state)
{
	u64 start = hfk_clock_ns(CLOCK_MONOTONIC);
	int tries;

	put("proc/vmstat", "pswpin 1");
	begin("vmstat");
	assert_false(hfk_poller_start(poller));
	for (tries = 0; tries < 2000 && (!sums.count || sums.items[0]->samples < 5); tries++) {
		usleep(5000);
		collect(hfk_clock_ns(CLOCK_MONOTONIC) - 2 * INTERVAL_NS);
	}
	sample();
	assert_in_range(sums.items[0]->samples, 6,
			(hfk_clock_ns(CLOCK_MONOTONIC) - start) / INTERVAL_NS + 1);
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_vmstat),
		TEST(test_a_reset_or_a_bad_reading_is_no_increase),
		TEST(test_pressure),
		TEST(test_cgroup),
		TEST(test_a_cgroups_first_transfers_count),
		TEST(test_block),
		TEST(test_net_and_rdma),
		TEST(test_hwmon),
		TEST(test_drm),
		TEST(test_a_bare_machine_has_everything_named_absent),
		TEST(test_nvml),
		TEST(test_names_of_perf_events),
		TEST(test_lists),
		TEST(test_a_round_is_bounded),
		TEST(test_the_thread_keeps_to_its_interval),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
