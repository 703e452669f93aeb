FROM cee-base:latest
RUN cat --version | sed -n '1s/.* //p' >/etc/cee-version
