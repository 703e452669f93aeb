Name:           cee
Version:        0.2.0
Release:        1%{?dist}
Summary:        Engine that runs untrusted programs in sandboxes
# The pages bundle libraries under both; see web/dist/assets/licenses.txt.
License:        MIT AND BSD-3-Clause
Source0:        cee-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  glibc-static
BuildRequires:  fcgi-devel
BuildRequires:  pkgconfig(cmocka)
BuildRequires:  pkgconfig(hiredis)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libcjson)
BuildRequires:  pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libcurl)
BuildRequires:  pkgconfig(libpq)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(libssl)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(uuid)
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  pkgconfig(expat)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  systemd-rpm-macros

Requires:       cee-api = %{version}-%{release}
Requires:       cee-worker = %{version}-%{release}
Requires:       (redis >= 6.0 or valkey)

%description
cee takes source code over HTTP, compiles and runs it in a single-use sandbox
under limits on time, memory and processes, and returns the result.

This package brings the API tier, a worker and Redis to one host.

%package common
Summary:        Program and settings of the cee engine
Requires(pre):  systemd
Recommends:     ca-certificates
%{?systemd_requires}

%description common
The cee program, its settings, the recipes of its languages and the unit of
its private Redis.

%package api
Summary:        API tier of the cee engine
BuildArch:      noarch
Requires:       cee-common = %{version}-%{release}
Requires:       nginx >= 1:1.19.5
Recommends:     logrotate

%description api
Serves the API, the playground and the dashboard of cee through nginx.

%package worker
Summary:        Worker of the cee engine
Requires:       cee-common = %{version}-%{release}
Recommends:     (docker-ce or moby-engine)

%description worker
Runs the jobs of cee, in Docker or in sandboxes of its own.

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/cee-common
%make_build NGINX_GROUP=nginx

%install
%make_install NGINX_GROUP=nginx systemdunitdir=%{_unitdir}

%check
%make_build check

%pre common
# The account must exist before the file that belongs to its group.
systemd-sysusers --replace=%{_sysusersdir}/cee.conf - <<END
u cee - "cee code execution engine" /nonexistent
END

%post common
systemd-tmpfiles --create %{_tmpfilesdir}/cee.conf || :
%systemd_post cee.target cee-redis.service

%preun common
%systemd_preun cee.target cee-redis.service

%postun common
%systemd_postun cee.target cee-redis.service

%post api
%systemd_post cee-request.socket cee-stream.socket cee-api.service
if [ "$1" -eq 1 ]; then action=install; else action=refresh; fi
cee nginx "$action" ||
    echo "nginx was left as it is. Mend the above, then run: cee nginx $action" >&2

%preun api
if [ "$1" -eq 0 ]; then
    cee --config /dev/null nginx remove || :
fi
%systemd_preun cee-request.socket cee-stream.socket cee-api.service

%postun api
%systemd_postun_with_restart cee-api.service

%post worker
%systemd_post cee-worker.service

%preun worker
%systemd_preun cee-worker.service

%postun worker
%systemd_postun_with_restart cee-worker.service

%files

%files common
%license LICENSE
%doc %{_docdir}/cee-common
%dir %{_sysconfdir}/cee
%config(noreplace) %attr(0640,root,cee) %{_sysconfdir}/cee/cee.conf
%{_bindir}/cee
%dir %{_datadir}/cee
%{_datadir}/cee/images
%{_datadir}/cee/languages.json
%{_datadir}/cee/compatible/
%{_datadir}/bash-completion/completions/cee
%{_mandir}/man1/cee.1*
%{_mandir}/man5/cee.conf.5*
%{_sysusersdir}/cee.conf
%{_tmpfilesdir}/cee.conf
%{_unitdir}/cee.target
%{_unitdir}/cee-redis.service

%files api
%{_datadir}/cee/web
%{_unitdir}/cee-api.service
%{_unitdir}/cee-request.socket
%{_unitdir}/cee-stream.socket

%files worker
%{_libexecdir}/cee
%{_unitdir}/cee-worker.service

%changelog
* Thu Dec 31 2026 The cee maintainers <maintainers@cee.example> - 0.2.0-1
- Stored problems, checkers, batches, callbacks, live input, sixty languages,
  and the APIs of Judge0, Piston, Jobe and MCP.

* Fri Dec 25 2026 The cee maintainers <maintainers@cee.example> - 0.1.0-1
- First release.
