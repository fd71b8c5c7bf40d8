# A fresh clone becomes Debian packages and an installation under a prefix, and is then removed.
load helpers

setup_file() {
	local kernel=${KERNELS%% *} clone=$BATS_FILE_TMPDIR/clone
	export DEBS=$BATS_FILE_TMPDIR/x86_64-$kernel PREFIX=$BATS_FILE_TMPDIR/prefix
	git clone -q "file://$ROOT" "$clone"
	(cd "$clone" && DEB_BUILD_OPTIONS='noopt noautodbgsym' dpkg-buildpackage -b -uc -Zgzip -z1)
	make -s -C "$clone" O=build/debian PREFIX="$PREFIX" install
	rm -rf "$clone"
	mkdir "$DEBS"
	mv "$BATS_FILE_TMPDIR"/*.deb "$DEBS"
	boot x86_64 "$kernel" packages.sh --cpus 1
}

@test "lintian finds no error, and the conflict with OProfile is declared" {
	lintian --allow-root --fail-on error "$DEBS"/*.deb
	dpkg-deb -f "$DEBS"/opscope_*.deb Conflicts | grep -w oprofile
}

@test "the package depends on libpfm4, which is opened at run time" {
	dpkg-deb -f "$DEBS"/opscope_*.deb Depends | grep -w libpfm4
}

@test "an installation under a fresh prefix profiles with its checkout gone" {
	cd "$BATS_TEST_TMPDIR"
	workload three
	export PATH=$PREFIX/bin:/usr/bin:/bin HOME=$PWD
	unset SUDO_UID PKEXEC_UID
	mkfifo go
	sh -c 'read -r _ <go; exec ./three 60 30 10' 3>&- &
	opcontrol --start --source=perf --pid=$! --session-dir=session || { kill $! && false; }
	echo >go
	wait $!
	opctl --stop
	opreport --session-dir=session -l | grep hot_first
	opannotate --session-dir=session -s | grep hot_first
}

@test "the packages install, and DKMS builds the module" { passed install_packages; }
@test "a user runs the main job on them through sudo and pkexec" { passed delegated_jobs; }
@test "the systemd units profile, rotate and serve inside their sandboxes" { passed service; }
@test "purging them removes the tools and the module" { passed remove_packages; }
@test "the guest ended cleanly" { guests_ended_cleanly; }
