FROM cee-cc:latest
RUN cee-install gfortran libblas-dev liblapack-dev \
 && gfortran -dumpfullversion >/etc/cee-version
COPY compile-fortran /usr/local/bin/
