FROM cee-cc:latest AS cc

FROM cee-gcc:latest
# Without the debugger, the editors' helpers, the package manager and other kinds of target.
RUN printf 'path-exclude=/usr/lib*/swift*/%s\n' 'bin/lldb*' 'liblldb*' '*sourcekit*' 'bin/clangd' \
        'bin/docc' 'bin/llvm-*' 'bin/swift-package' 'bin/swift-build*' 'bin/swift-format' \
        'libLTO*' 'libIndexStore*' 'swift_static/*' 'embedded/*' 'pm/*' \
        >/etc/dpkg/dpkg.cfg.d/swift \
 && cee-install swiftlang
COPY --from=cc /usr/local/lib/large-stack.o /usr/local/lib/stdout-buffering.o /usr/local/lib/
COPY compile-swift /usr/local/bin/
# Importing a module first compiles the C headers under it. That is done here, once.
RUN cd /tmp \
 && mkdir /usr/local/lib/swift-modules \
 && printf 'import %s\n' Foundation Dispatch Glibc >main.swift \
 && compile-swift main.swift -O \
 && find swift-modules -name '*.timestamp' -delete \
 && cp -a swift-modules /usr/local/lib/ \
 && chmod -R a+rX /usr/local/lib/swift-modules \
 && swiftc --version 2>&1 | sed -n 's/.*Swift version \([0-9.]*\).*/\1/p' >/etc/cee-version \
 && find /tmp -mindepth 1 -delete
# The runtime would start a second program to describe a crash.
ENV SWIFT_BACKTRACE=enable=no
