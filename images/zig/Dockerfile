FROM cee-conda-zig:latest
COPY compile-zig /usr/local/bin/
# Zig builds its support library on first use, which takes many seconds. Each compilation starts
# from a copy of the cache that these leave.
RUN ln -s /opt/conda/bin/zig /usr/local/bin/ \
 && zig version >/etc/cee-version \
 && mkdir /opt/zig-cache \
 && cd /tmp \
 && echo 'pub fn main() void {}' >empty.zig \
 && for mode in ReleaseSafe ReleaseFast Debug; do compile-zig empty.zig -O $mode || exit; done \
 && cp -r zig-cache/. /opt/zig-cache \
 && chmod -R a+rX /opt/zig-cache \
 && find /tmp -mindepth 1 -delete
