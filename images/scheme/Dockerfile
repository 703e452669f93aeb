FROM cee-base:latest
RUN cee-install guile-3.0 \
 && guile -c '(display (version)) (newline)' >/etc/cee-version
COPY compile.scm start.scm /usr/local/lib/
COPY run-guile /usr/local/bin/
# The collector would start a thread for each of the host's cores.
ENV GC_MARKERS=1
