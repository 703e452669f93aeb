FROM cee-base:latest
RUN cee-install bc bsdextrautils bzip2 dc ed file gawk gettext-base jq less make ncal patch procps \
        psmisc time tree unzip xxd xz-utils zip \
 && bash -c 'echo "${BASH_VERSION%%(*}"' >/etc/cee-version
