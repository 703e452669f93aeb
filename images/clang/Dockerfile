# Clang, shared by C, C++ and Objective-C, with the libraries that its flags link on demand.
FROM cee-cc:latest
RUN printf 'path-exclude=%s\n' '/usr/lib/llvm-*/lib/clang/*/lib/linux/*-i386*' \
        '/usr/lib/llvm-*/lib/libomptarget*' >/etc/dpkg/dpkg.cfg.d/clang \
 && cee-install clang libclang-rt-dev libgmock-dev libgtest-dev libomp-dev
# Clang reads these files from beside itself, and so links cee-cc's objects into every program.
RUN cd "$(dirname "$(readlink -f /usr/bin/clang)")" \
 && echo -Wl,/usr/local/lib/large-stack.o,/usr/local/lib/stdout-buffering.o | \
        tee clang.cfg >clang++.cfg \
 && clang -dumpversion >/etc/cee-version
