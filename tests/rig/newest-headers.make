# SPDX-License-Identifier: GPL-2.0
# Stands in the cache for the newest kernel's headers. It hands each goal to the real ones, in a
# private mount namespace whose /usr and /etc are those of the root that holds their compiler.
release := $(notdir $(abspath $(CURDIR)/..))
root := $(abspath $(CURDIR)/../../../../../root)

.PHONY: $(MAKECMDGOALS)
$(MAKECMDGOALS):
	+@unshare --mount $(if $(filter 0,$(shell id -u)),,--map-root-user) sh -ec ' \
		mount --bind "$(root)/etc" /etc; mount --bind "$(root)/usr" /usr; \
		PATH=/usr/bin exec make -C /usr/src/linux-headers-$(release) $@'
