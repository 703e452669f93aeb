FROM cee-base:latest
RUN cee-install fp-compiler fp-units-fcl
COPY ceestart.pas /tmp/
# Every program gets the unit CeeStart. The compiler shows its errors and warnings, and no banner.
RUN mkdir /usr/local/lib/fpc \
 && fpc -O2 -FU/usr/local/lib/fpc /tmp/ceestart.pas \
 && printf '%s\n' -Fu/usr/local/lib/fpc -FaCeeStart -l- -vi-n- >>/etc/fpc.cfg \
 && fpc -iV >/etc/cee-version \
 && rm /tmp/ceestart.pas
COPY compile-pascal /usr/local/bin/
