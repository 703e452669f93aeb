FROM cee-clang:latest
RUN cee-install libgnustep-base-dev
# Debian's GNUstep is built for GCC's runtime, whose headers lie among GCC's own.
RUN echo -fobjc-runtime=gcc -fexceptions -fobjc-exceptions \
        -fconstant-string-class=NSConstantString -D_NATIVE_OBJC_EXCEPTIONS -DGNUSTEP \
        -isystem "$(gnustep-config --variable=GNUSTEP_SYSTEM_HEADERS)" \
        -idirafter "$(gcc -print-file-name=include)" -lgnustep-base -lobjc \
        >/usr/local/lib/gnustep.flags
COPY compile-objective-c /usr/local/bin/
# Looking for leaks needs ptrace, which the sandbox refuses.
ENV LSAN_OPTIONS=detect_leaks=0
