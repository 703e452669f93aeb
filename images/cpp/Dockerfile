FROM cee-cc:latest
RUN cee-install binutils-gold g++ libgmock-dev libgtest-dev
# Under `#pragma GCC target`, GCC 14 cannot inline an allocator's constructors and destructor into
# the members that it writes itself, which is an error where inlining is forced. allocate() and
# deallocate() spell the attribute another way, and must keep it: libstdc++.so has no copy of them.
# g++ uses a precompiled header only for the first #include, and only with these flags, which match
# languages.json.
RUN sed -i 's/__attribute__((__always_inline__))//' /usr/include/c++/*/bits/allocator.h \
 && for header in /usr/include/*/c++/*/bits/stdc++.h /usr/include/c++/*/iostream \
        /usr/include/c++/*/algorithm /usr/include/c++/*/string /usr/include/c++/*/vector; do \
        g++ -std=gnu++20 -O2 -pthread -x c++-header -o "$header.gch" "$header" || exit; \
    done \
 && g++ -dumpfullversion >/etc/cee-version
# g++ looks for its linker here before it looks on PATH.
COPY ld /tmp/
RUN mv /tmp/ld "$(dirname "$(gcc -print-libgcc-file-name)")/"
