# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# In the guest: the programs and the troubles that each page of the guide speaks of. A page calls
# one of these with the comment <!-- test: NAME -->.
programs=$TOP/tests/manual/programs

# NAME COMMAND: a program of that name, for the page's commands to call.
provide() {
	printf '#!/bin/bash\n%s "$@"\n' "$2" >"/usr/local/bin/$1"
	chmod +x "/usr/local/bin/$1"
}

# NAME FOLDER [LIBRARY...]: a program from conda-forge, on the stand-ins that were built for it.
provide_on_stand_ins() {
	local stand_ins=$TOP/build/manual/stand-ins/$1
	provide "$1" "LD_LIBRARY_PATH=$stand_ins LD_PRELOAD=\"$(printf "$stand_ins/%s " "${@:3}")\$LD_PRELOAD\" exec $2/bin/$1"
}

# The pages quote paths, so these are the same everywhere.
set_up_machine() {
	mkdir -p /data /opt/{llama.cpp,pytorch}
	mount --bind /run/hfk/disk /data
	mount --bind "$LLAMA" /opt/llama.cpp
	mount --bind "$PYTORCH" /opt/pytorch
	ip link set lo up
	provide sudo exec
}

make_cold() {
	sync "$1"
	dd if="$1" iflag=nocache count=0 status=none
}

# CGROUP COMMAND...
start_in() {
	mkdir -p "/sys/fs/cgroup/$1"
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"/sys/fs/cgroup/$0/cgroup.procs" && exec "$@"' "$@" &
	started+=("$1")
}

stop_programs() {
	local cgroup
	for cgroup in "${started[@]}"; do
		echo 1 >"/sys/fs/cgroup/$cgroup/cgroup.kill"
		await grep -qx 'populated 0' "/sys/fs/cgroup/$cgroup/cgroup.events"
	done
	started=()
}

cold_model() {
	provide_on_stand_ins llama-bench /opt/llama.cpp libcudart.so.12 libcublas.so.12
	python3 "$TOP/tests/host/runtimes/tiny_model.py" >model.gguf
	llama-bench -m model.gguf -p 0 -n 1 -r 1
	make_cold model.gguf
}

# This NumPy needs cmpxchg16b, which the guest does not offer.
provide_pytorch() {
	echo 'import sys; sys.modules["numpy"] = None' >/tmp/sitecustomize.py
	export PYTHONPATH=/tmp PYTHONDONTWRITEBYTECODE=1 OMP_NUM_THREADS=1
	provide_on_stand_ins python /opt/pytorch libcudart.so.12
}

start_training() {
	stop_programs
	provide_pytorch
	cp -n "$programs/train.py" .
	rm -f epochs
	start_in training python train.py >epochs
	until grep -qsx 1 epochs; do
		kill -0 $!
		sleep 1
	done
}

cold_weights() {
	provide_pytorch
	cp "$programs/infer.py" .
	head -c 160M /dev/zero >weights.bin
	python infer.py
	make_cold weights.bin
}

squeezed_window() {
	export XDG_RUNTIME_DIR=/tmp WAYLAND_DISPLAY=desktop
	start_in session.slice weston --backend=headless-backend.so --use-gl --shell=fullscreen-shell.so \
		-S desktop --no-config &>/tmp/weston.log
	await test -S /tmp/desktop
	start_in app.slice weston-simple-damage --width=1000 --height=600
	sleep 15
	echo 2M >/sys/fs/cgroup/app.slice/memory.high
}

tight_job() {
	head -c 24M /dev/zero >shard.bin
	make_cold shard.bin
	LD_LIBRARY_PATH=$TOP/build/tests/runtime python3 -c 'import ctypes, mmap; ctypes.CDLL("libcuda.so.1")'
	mkdir /sys/fs/cgroup/job42
	echo 20M >/sys/fs/cgroup/job42/memory.max
	echo 0 >/sys/fs/cgroup/job42/memory.swap.max
	start_in job42 env LD_LIBRARY_PATH="$TOP/build/tests/runtime" python3 "$programs/score.py" shard.bin >passes
	await grep -q pass passes
}

# Both nodes are this guest, under two names.
two_nodes() {
	# shellcheck disable=SC2016 # for the inner shell
	provide ssh 'exec unshare --uts sh -c '\''hostname "$0" && exec "$@"'\'
}

some_program() {
	provide PROGRAM 'exec upload swap'
}
