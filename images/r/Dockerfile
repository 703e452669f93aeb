FROM cee-base:latest
RUN cee-install r-base-core r-recommended \
 && Rscript -e 'writeLines(format(getRversion()))' >/etc/cee-version
RUN echo 'options(expressions = 500000)' >>/etc/R/Rprofile.site
