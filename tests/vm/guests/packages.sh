#!/bin/bash
# Installs the packages that the host built, and uses them with no help from the source tree.
# shellcheck source=../guest.bash
. "$ROOT/tests/vm/guest.bash"
# shellcheck source=../control.bash
. "$ROOT/tests/vm/control.bash"

PATH=/usr/sbin:/usr/bin:/sbin:/bin
start_services

install_packages() {
	local modules
	modules=/lib/modules/$(uname -r)
	mkdir -p "$modules"
	ln -s "$GUEST_KERNEL/build" "$modules/build"
	# Signing needs a key, which takes an emulated CPU long to make.
	echo 'sign_file=/bin/true mok_signing_key=/dev/null mok_certificate=/dev/null' \
		>/etc/dkms/framework.conf
	dpkg --no-triggers -i "$SHARE"/opscope_*.deb "$SHARE"/opscope-dkms_*.deb
	says installed dkms status opscope
	getent group opscope
}

delegated_jobs() {
	/usr/libexec/opscope/install-sudo alice
	main_job sudo
	/usr/libexec/opscope/uninstall-sudo alice
	/usr/libexec/opscope/install-polkit alice
	eventually as alice opctl-delegate --status
	main_job pkexec
}

# systemd has to be a PID 1, so it gets a namespace, and the workload joins it there.
service() {
	local inside=(nsenter --all --target) url=http://127.0.0.1:6061/debug/pprof/profile
	echo 'OPSCOPE_OPTIONS=--event=cpu-clock:1000000 --rotate-time=2' >/etc/default/opscope
	mkdir /etc/systemd/system/opscope.service.d
	printf '[Unit]\nDefaultDependencies=no\n[Service]\nStandardOutput=append:%s\n' "$PWD/said" \
		>/etc/systemd/system/opscope.service.d/alone.conf
	cp -r /etc/systemd/system/opscope{,-export}.service.d
	container='test' unshare --pid --fork --kill-child --mount-proc --cgroup \
		/lib/systemd/systemd --system --unit=opscope.service >systemd.log 2>&1 &
	systemd=$!
	trap 'cat said systemd.log; kill -KILL "$systemd"' EXIT
	eventually grep -qs 'Profiler running' said
	grep 'Source: module' said
	inside+=("$(tr -d ' ' <"/proc/$systemd/task/$systemd/children")")
	"${inside[@]}" systemctl start opscope-export
	eventually grep -qs "$url" said
	ps -o uid= -C opexport | fails grep -w 0
	curl -fsS --noproxy '*' -o first "$url?seconds=1&client=test"
	"${inside[@]}" "$THREE" 30 0 0
	curl -fsS --noproxy '*' "$url?seconds=1&client=test" | zgrep -ac hot_first
	"${inside[@]}" systemctl stop opscope-export
	eventually compgen -G "$SESSIONS/auto-000002-*"
	"${inside[@]}" systemctl stop opscope
	"${inside[@]}" systemctl show -p Result opscope | grep -x Result=success
	names=$(find "$SESSIONS" -mindepth 1 -maxdepth 1 -type d -printf '%f,')
	opreport -l "session:${names%,}" "$THREE" | grep hot_first
}

remove_packages() {
	dpkg --no-triggers --purge opscope opscope-dkms
	[[ ! -e /usr/bin/opctl && -z $(find /lib/modules -name 'opscope.ko*') ]]
}

run_steps install_packages delegated_jobs service remove_packages
