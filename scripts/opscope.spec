# For Fedora, RHEL 9 and their kin; docs/install.md says how to build it.
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}
%global make_args PREFIX=%{_prefix} LIBDIR=%{_libdir} UNITDIR=%{_unitdir} WERROR=

Name: opscope
Version: 0.1.0
Release: 1%{?dist}
Summary: System-wide sampling profiler that speaks OProfile's commands
# The programs that load libopcodes are GPLv3 as binaries, and libopscope is MIT.
License: GPL-2.0-or-later AND GPL-3.0-or-later AND MIT
Source0: %{name}-%{version}.tar.gz

BuildRequires: binutils-devel
BuildRequires: elfutils-debuginfod-client-devel
BuildRequires: elfutils-devel
BuildRequires: gcc
BuildRequires: json-c-devel
BuildRequires: libacl-devel
BuildRequires: libarchive-devel
BuildRequires: libcap-devel
BuildRequires: libdeflate-devel
BuildRequires: libmicrohttpd-devel
BuildRequires: libpfm-devel
BuildRequires: libtraceevent-devel
BuildRequires: libxml2-devel
BuildRequires: libzstd-devel
BuildRequires: make
BuildRequires: ncurses-devel
BuildRequires: pkgconfig
BuildRequires: popt-devel
BuildRequires: protobuf-c-compiler
BuildRequires: protobuf-c-devel
BuildRequires: scdoc
BuildRequires: xxhash-devel
BuildRequires: xz-devel
BuildRequires: zlib-devel

# These two are opened with dlopen(), so rpm cannot find them.
Requires: libpfm
Recommends: elfutils-debuginfod-client
Requires(pre): shadow-utils
Suggests: %{name}-dkms = %{version}-%{release}
Conflicts: oprofile

%description
opscope samples the kernel and every process, or one command, and reports
where the time went by image, function, source line and instruction. Its
commands take OProfile's options and read OProfile's sessions.

This package holds the daemon and the tools. Without the kernel module they
collect through perf events.

%package dkms
Summary: Sampling driver of the opscope profiler (DKMS source)
License: GPL-2.0-or-later
BuildArch: noarch
Requires: dkms
Requires: kernel-devel

%description dkms
The module programs the performance counters of every CPU and hands their
samples to opscope's daemon. DKMS builds it for each kernel whose headers are
installed.

%prep
%setup -q

%build
%set_build_flags
%make_build %{make_args}

%install
%make_install %{make_args}
cp libopscope/LICENSE LICENSE.libopscope

# Its members may read system-wide profiles. It stays after removal, as the profiles do.
%pre
getent group opscope >/dev/null || groupadd --system opscope

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
	systemctl disable --now opscope-export.service opscope.service || :
fi

# A kernel with no headers is no reason to fail the installation.
%post dkms
dkms install opscope/%{version} || :

# On an upgrade this runs after the new package's script, so a rebuild of this version stays.
%preun dkms
if [ "$1" = 0 ] || [ "$(ls -d %{_prefix}/src/opscope-* | wc -l)" -gt 1 ]; then
	dkms remove opscope/%{version} --all || :
fi

%files
%license LICENSE LICENSE.libopscope
%{_bindir}/*
%{_prefix}/libexec/opscope
%{_includedir}/opscope.*
%{_libdir}/libopscope.*
%{_libdir}/pkgconfig/opscope.pc
%{_unitdir}/opscope.service
%{_unitdir}/opscope-export.service
%{_datadir}/bash-completion/completions/*
%doc %{_datadir}/doc/opscope
%{_mandir}/man1/*

%files dkms
%{_prefix}/src/opscope-%{version}
