#!/bin/bash
# For scripts/demo-vm: the main job, as root would type it.
set -eo pipefail
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"

show() {
	printf '\n# %s\n' "$1"
	eval "$1"
}

install_module
cd /var/tmp
show 'opctl --start --source=module'
show 'three 60 30 10'
show 'head -c 400000 /usr/bin/bash | xz >/dev/null'
show 'dd if=/dev/urandom of=/dev/null bs=1M count=40 status=none'
show 'opctl --stop'
show 'opreport --threshold=1'
show 'opreport --symbols --threshold=1'
show 'opannotate --source three'
show 'opctl --deinit'
