# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Fetches real programs for CUDA, and builds the stand-ins on which they run, in the current folder.
export CONDA_OVERRIDE_CUDA=12.9

pytorch_folder() {
	conda_folder 'pytorch=2.10.0=cuda129*' numpy
}

llama_folder() {
	conda_folder 'llama.cpp=7880=cuda129*'
}

# SONAME VERSION [SOURCE [OPTION...]]. Each function that stdin names and SOURCE lacks only succeeds.
build_stand_in() {
	cc -D_GNU_SOURCE -O2 -fPIC -Wall -Werror -c -xc "${3:-/dev/null}" "${@:4}" -o own.o
	sort -u | comm -23 - <(nm --defined-only -j own.o | sort) | sed 's/.*/int &(void) { return 0; }/' >rest.c
	echo "$2 { global: *; };" >versions
	cc -shared -fPIC -w own.o rest.c -Wl,-soname,"$1",--version-script,versions -o "$1"
}

# OPTION PATTERN FILE...: the names of their dynamic symbols.
symbols() {
	nm -Dj "$1" "${@:3}" | sed -nE "s/^($2\\w*).*/\\1/p"
}

# FOLDER of conda-forge's packages, which has the real libcudart.
use_cuda_stand_ins() {
	local headers
	headers=$(conda_folder cuda-cudart-dev_linux-64=12.9 cuda-crt-dev_linux-64=12.9)
	symbols -u 'cu[A-Z]' "$1"/*/lib*[-_]cuda.so | cat - <(echo cuInit) | build_stand_in libcuda.so.1 '' "$TOP/tests/host/runtimes/cuda.c"
	symbols --defined-only '_*cuda' "$1/lib/libcudart.so.12" |
		build_stand_in libcudart.so.12 libcudart.so.12 "$TOP/tests/host/runtimes/cudart.c" -I"$headers/targets/x86_64-linux/include"
	export LD_LIBRARY_PATH=$PWD STAND_IN_COUNTS=counts.json
}

# FOLDER
use_llama_stand_ins() {
	use_cuda_stand_ins "$1"
	symbols -u cublas "$1"/*/libggml-cuda.so | build_stand_in libcublas.so.12 libcublas.so.12
}
