FROM cee-base:latest
RUN cee-install perl \
 && perl -e 'printf "%vd\n", $^V' >/etc/cee-version
COPY CeeStart.pm /usr/local/lib/site_perl/
ENV PERL5OPT=-mCeeStart PERL5LIB=/app:/app/lib
