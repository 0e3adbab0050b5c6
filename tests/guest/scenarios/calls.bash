# SPDX-License-Identifier: GPL-2.0
# Scenarios on the stand-in for CUDA and HIP.

RUNTIME=$TOP/build/tests/runtime
# For calls.jq.
export series

expect_calls() {
	expect_report "$(<"$TOP/tests/guest/scenarios/calls.jq") $1" "${@:2}"
}

# In the guest: [OPTION...] -- COMMAND...
trace_calls() {
	LD_LIBRARY_PATH=$RUNTIME hfkread record -o capture.hfk "$@" >truth.json
}
