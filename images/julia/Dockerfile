FROM cee-cc:latest AS stack
RUN gcc -shared -o /large-stack.so /usr/local/lib/large-stack.o

FROM cee-conda-julia:latest
# This library asks for an executable stack that it does not use, and glibc 2.41 refuses to load it.
RUN cee-install patchelf \
 && patchelf --clear-execstack "$(readlink -f /opt/conda/lib/libopenlibm.so)" \
 && dpkg --purge patchelf \
 && ln -s /opt/conda/bin/julia /usr/local/bin/ \
 && julia --version | cut -d ' ' -f 3 >/etc/cee-version
ENV OPENBLAS_NUM_THREADS=1 JULIA_NUM_THREADS=1 JULIA_CPU_THREADS=2
COPY --from=stack /large-stack.so /usr/local/lib/
COPY run-julia /usr/local/bin/
