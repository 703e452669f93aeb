FROM cee-base:latest
# This OpenBLAS starts no threads, of which the other would have one for each of the host's cores.
RUN printf 'path-exclude=/usr/share/octave/*/%s\n' 'etc/tests/*' 'locale/*' \
        >/etc/dpkg/dpkg.cfg.d/octave \
 && cee-install octave libopenblas0-serial gnuplot-nox fonts-freefont-otf \
 && octave-cli --no-history --eval 'disp(version)' >/etc/cee-version
# Most formats of figures pass through Ghostscript.
RUN cee-install ghostscript
COPY octaverc /tmp/
RUN cat /tmp/octaverc >>/etc/octaverc \
 && rm /tmp/octaverc
COPY run-octave /usr/local/bin/
ENV OMP_NUM_THREADS=1
