FROM cee-cc:latest
RUN cee-install g++ libgmock-dev libgtest-dev
# Under `#pragma GCC target`, GCC 14 refuses to inline an allocator into the members that it writes
# itself (its bug 109753), which is an error where inlining is forced. So it is left optional.
# g++ uses the precompiled header only with these flags, which match languages.json.
RUN sed -i -e 's/__attribute__((__always_inline__))//' -e 's/\[\[__gnu__::__always_inline__\]\]//' \
        /usr/include/c++/*/bits/allocator.h /usr/include/c++/*/bits/new_allocator.h \
 && header=$(echo /usr/include/*/c++/*/bits/stdc++.h) \
 && g++ -std=gnu++20 -O2 -pthread -x c++-header -o "$header.gch" "$header" \
 && g++ -dumpfullversion >/etc/cee-version
