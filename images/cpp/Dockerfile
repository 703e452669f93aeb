FROM cee-cc:latest
RUN cee-install g++ libgmock-dev libgtest-dev
# Under `#pragma GCC target`, GCC 14 cannot inline an allocator's constructors and destructor into
# the members that it writes itself, which is an error where inlining is forced. allocate() and
# deallocate() spell the attribute another way, and must keep it: libstdc++.so has no copy of them.
# g++ uses the precompiled header only with these flags, which match languages.json.
RUN sed -i 's/__attribute__((__always_inline__))//' /usr/include/c++/*/bits/allocator.h \
 && header=$(echo /usr/include/*/c++/*/bits/stdc++.h) \
 && g++ -std=gnu++20 -O2 -pthread -x c++-header -o "$header.gch" "$header" \
 && g++ -dumpfullversion >/etc/cee-version
